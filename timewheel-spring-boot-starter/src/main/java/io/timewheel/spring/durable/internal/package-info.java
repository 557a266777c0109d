/**
 * Delivery of durable timers, whatever stores them. Nothing here is for applications to use.
 *
 * <p>The {@code Waker} tells the {@code Dispatcher} which names have due timers. The engine asks
 * the dispatcher for work, which records the outcomes of finished runs and claims timers for the
 * free threads, in one transaction. A thread gets a {@code Batch} of them, whose size follows the
 * {@code Pace} of their handler. {@code Delivery} calls the handler. {@code Liveness} writes this
 * instance's heartbeat, and releases the claims of instances that have stopped writing theirs.
 */
@NullMarked
package io.timewheel.spring.durable.internal;

import org.jspecify.annotations.NullMarked;

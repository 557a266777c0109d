/**
 * Takes a timer from its due time to the end of its run.
 *
 * <p>The {@code Waker} tells the {@code Dispatcher} which names have due timers. In one
 * transaction, the dispatcher stores the endings of finished runs and claims timers for the free
 * threads. A thread gets a {@code Batch} of them, whose size follows the {@code Pace} of their
 * handler. {@code Delivery} calls the handler, and {@code JointCommit} completes the timer in the
 * handler's own transaction, if it has one.
 */
@NullMarked
package io.timewheel.spring.durable.internal.delivery;

import org.jspecify.annotations.NullMarked;

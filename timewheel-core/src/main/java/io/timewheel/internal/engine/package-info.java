/**
 * Makes wheels thread-safe and gives them a clock: entries, stripes, the driver and the limit.
 *
 * <p>Every time in this package is in nanoseconds since the engine was built, unless its name ends
 * in "Tick". Locks nest in this order: the limit or a dispatcher first, a stripe last. No code of
 * the application runs under a stripe's lock.
 */
@NullMarked
package io.timewheel.internal.engine;

import org.jspecify.annotations.NullMarked;

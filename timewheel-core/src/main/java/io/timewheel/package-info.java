/**
 * A hierarchical timing wheel and the timers built on it.
 *
 * <p>Start with {@link io.timewheel.WheelTimer}. It also builds a {@link
 * io.timewheel.WheelScheduledExecutor} and {@link io.timewheel.KeyedTimers}. Event loops that keep
 * their own time use {@link io.timewheel.TimingWheel}.
 */
@NullMarked
package io.timewheel;

import org.jspecify.annotations.NullMarked;

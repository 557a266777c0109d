/**
 * Timers that survive a restart and are shared by instances: see {@link
 * io.timewheel.spring.durable.DurableTimers}.
 */
@NullMarked
package io.timewheel.spring.durable;

import org.jspecify.annotations.NullMarked;

/** Counts of what became of the timers, and how late they started. */
@NullMarked
package io.timewheel.internal.stats;

import org.jspecify.annotations.NullMarked;

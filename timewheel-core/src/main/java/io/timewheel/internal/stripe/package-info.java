/**
 * Makes the wheel thread-safe. A stripe is one wheel under one lock, and an entry is a timer in it.
 * That lock is taken only in this package.
 *
 * <p>From here upwards, times are nanoseconds since the engine was built, unless a name ends in
 * "Tick". A stripe's lock is always the last to be taken, and no code of the application runs under
 * it.
 */
@NullMarked
package io.timewheel.internal.stripe;

import org.jspecify.annotations.NullMarked;

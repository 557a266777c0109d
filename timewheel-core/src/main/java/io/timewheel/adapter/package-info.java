/**
 * Netty's and Reactor's interfaces on a {@link io.timewheel.WheelTimer}.
 *
 * <p>Both libraries are optional: each adapter needs only its own. An adapter owns the timer that
 * it is given, and closes it when it is stopped.
 */
@NullMarked
package io.timewheel.adapter;

import org.jspecify.annotations.NullMarked;

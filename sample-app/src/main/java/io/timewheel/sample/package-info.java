/** A small order service that uses each kind of timer. */
@NullMarked
package io.timewheel.sample;

import org.jspecify.annotations.NullMarked;

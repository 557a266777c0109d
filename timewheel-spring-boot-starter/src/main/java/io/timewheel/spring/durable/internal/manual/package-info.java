/** Delivery on a test's time, with no threads. */
@NullMarked
package io.timewheel.spring.durable.internal.manual;

import org.jspecify.annotations.NullMarked;

/** Counts, meters and traces. */
@NullMarked
package io.timewheel.spring.durable.internal.observe;

import org.jspecify.annotations.NullMarked;

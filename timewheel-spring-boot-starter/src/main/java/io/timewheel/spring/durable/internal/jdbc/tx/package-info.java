/** Joins a caller's transaction. */
@NullMarked
package io.timewheel.spring.durable.internal.jdbc.tx;

import org.jspecify.annotations.NullMarked;

/** The statements for each table. */
@NullMarked
package io.timewheel.spring.durable.internal.jdbc.store;

import org.jspecify.annotations.NullMarked;

/** Checks, creates and upgrades the tables. */
@NullMarked
package io.timewheel.spring.durable.internal.jdbc.schema;

import org.jspecify.annotations.NullMarked;

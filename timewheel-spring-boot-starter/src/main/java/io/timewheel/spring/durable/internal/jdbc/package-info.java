/** The application's database, and the connections that are borrowed from it. */
@NullMarked
package io.timewheel.spring.durable.internal.jdbc;

import org.jspecify.annotations.NullMarked;

/**
 * The store of durable timers in SQL databases, and the engine. Nothing here is for applications to
 * use.
 */
@NullMarked
package io.timewheel.spring.durable.internal.jdbc;

import org.jspecify.annotations.NullMarked;

/** Runs statements, and knows what differs between the databases. */
@NullMarked
package io.timewheel.spring.durable.internal.jdbc.dialect;

import org.jspecify.annotations.NullMarked;

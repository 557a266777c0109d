/**
 * The bean behind {@code DurableTimers}, which ties the packages below together. Nothing here or
 * below is for applications to use.
 */
@NullMarked
package io.timewheel.spring.durable.internal;

import org.jspecify.annotations.NullMarked;

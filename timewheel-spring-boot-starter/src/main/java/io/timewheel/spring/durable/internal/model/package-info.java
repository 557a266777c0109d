/** What is stored about a timer, how a run changes it, and the interfaces of the store. */
@NullMarked
package io.timewheel.spring.durable.internal.model;

import org.jspecify.annotations.NullMarked;

/** Finds the handler methods and calls them, with their payloads and policies. */
@NullMarked
package io.timewheel.spring.durable.internal.handler;

import org.jspecify.annotations.NullMarked;

/** What makes the wheel look like Spring's scheduler and the JDK's pool. Not for applications. */
@NullMarked
package io.timewheel.spring.internal.bridge;

import org.jspecify.annotations.NullMarked;

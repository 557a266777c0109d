/** Spring Boot auto-configuration. The properties are listed in the project's documentation. */
@NullMarked
package io.timewheel.spring.autoconfigure;

import org.jspecify.annotations.NullMarked;

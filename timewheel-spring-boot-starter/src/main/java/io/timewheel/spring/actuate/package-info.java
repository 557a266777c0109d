/** The two actuator endpoints, the page and the Micrometer meters. */
@NullMarked
package io.timewheel.spring.actuate;

import org.jspecify.annotations.NullMarked;

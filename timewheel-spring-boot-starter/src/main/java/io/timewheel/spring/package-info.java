/** Spring's {@link org.springframework.scheduling.TaskScheduler} on a timing wheel. */
@NullMarked
package io.timewheel.spring;

import org.jspecify.annotations.NullMarked;

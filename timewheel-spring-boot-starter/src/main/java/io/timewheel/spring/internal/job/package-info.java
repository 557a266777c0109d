/** Named jobs: their schedules, runs and status. Not for applications. */
@NullMarked
package io.timewheel.spring.internal.job;

import org.jspecify.annotations.NullMarked;

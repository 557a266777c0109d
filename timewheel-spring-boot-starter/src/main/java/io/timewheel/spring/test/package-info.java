/** Time under a test's control: see {@link io.timewheel.spring.test.EnableManualTime}. */
@NullMarked
package io.timewheel.spring.test;

import org.jspecify.annotations.NullMarked;

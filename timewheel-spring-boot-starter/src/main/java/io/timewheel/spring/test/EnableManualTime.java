package io.timewheel.spring.test;

import io.timewheel.ManualTime;
import io.timewheel.spring.TimeWheelScheduler;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Import;

/**
 * Put on a {@code @SpringBootTest} or a test slice to stop time for every {@link
 * TimeWheelScheduler} bean and for durable timers. The test injects {@link ManualTime} and calls
 * {@link ManualTime#advance}, which runs what is due.
 *
 * <p>Spring caches a test's context, and its time with it: a test that counts on the start instant
 * needs {@code @DirtiesContext}. No property can turn this on. The jitter and timeouts of jobs
 * follow manual time too.
 *
 * <p>After a test that advanced time is rolled back, each {@code @DurableScheduled} method is due
 * at its next time, and {@code advance} stores it again if the table was emptied. Cancelling it
 * holds unless that is rolled back. Durable timers set from code are ordinary rows, which a
 * rollback restores as they were.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Inherited
@AutoConfigureTimeWheel
@Import(ManualTimeRegistrar.class)
public @interface EnableManualTime {
  /** When time starts, as ISO-8601 with an offset, such as {@code 2027-03-01T08:00:00+01:00}. */
  String start() default "2000-01-01T00:00:00Z";

  /** The zone of the scheduler's clock, and so of cron expressions that name none. */
  String zone() default "UTC";
}

package io.timewheel.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Settings for the {@link Job} of a {@code @Scheduled} method. Each may hold {@code ${...}}
 * placeholders. Durations are written as in {@code fixedRateString}, such as "30s" or "PT30S", or
 * as milliseconds. Empty means the default. A bad value, or a name that is taken, stops start-up.
 *
 * <p>Start-up fails if the options cannot be applied: if the method has no {@code @Scheduled}, or
 * does not reach a {@link TimeWheelScheduler} as Spring hands it over. An application that has no
 * such scheduler gets a warning instead. The options are ignored if scheduling, the method's cron
 * or {@code timewheel.enabled} is switched off.
 */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface JobOptions {
  /**
   * The job's name. It is one line of at most 200 characters, unique within the scheduler. The
   * default is "package.Class.method".
   */
  String name() default "";

  /**
   * How long a run may take before it is interrupted and counts as a failure. It must not be zero,
   * and a reactive or {@code suspend} method cannot have one.
   *
   * <p>The timeout works even if the job holds the only worker, and logs where the job was. The
   * error handler gets what the job then throws, or a {@code TimeoutException} if it returns.
   * Spring's own observation and {@code /actuator/scheduledtasks} count a run that returns late as
   * a success.
   */
  String timeout() default "";

  /**
   * The most by which each run is put off, at random, so that instances do not run in step. Zero is
   * none. Jitter never makes a run early, and does not make a rate or a cron drift.
   */
  String jitter() default "";
}

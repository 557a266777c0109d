package io.timewheel.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Settings for the {@link Job} of a {@code @Scheduled} method. Each may hold {@code ${...}}
 * placeholders. Durations are written as in {@code fixedRateString}, such as "30s" or "PT30S".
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
  /** The job's name. The default is "package.Class.method". */
  String name() default "";

  /** How long a run may take before it is interrupted and counts as a failure. */
  String timeout() default "";

  /** The most by which each run is put off, at random, so that instances do not run in step. */
  String jitter() default "";
}

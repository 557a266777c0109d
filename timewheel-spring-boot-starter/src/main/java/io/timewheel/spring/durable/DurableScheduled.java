package io.timewheel.spring.durable;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;
import org.springframework.scheduling.support.CronExpression;

/**
 * Runs a bean method on a schedule, once for all instances that share the database. It takes
 * nothing or a {@link DurableAttempt}. The schedule is stored at start-up, as by {@link
 * DurableTimers#scheduleRecurring}.
 *
 * <pre>{@code
 * @DurableScheduled(name = "invoices", cron = "0 0 3 * * *", zone = "Europe/Paris")
 * void sendInvoices() {}
 * }</pre>
 *
 * <p>It needs exactly one of {@link #cron}, {@link #fixedDelay} and {@link #fixedRate}. Runs never
 * overlap, and a restart does not reset the time of the next. Every attribute may have placeholders
 * and expressions. If the annotation is repeated, each is a job of its own and needs its own name.
 */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Repeatable(DurableScheduled.List.class)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Reflective
public @interface DurableScheduled {
  /** The key of the timer that holds the schedule. */
  String KEY = "@DurableScheduled";

  /**
   * The timer's name. By default it is {@code package.Class.method}, less as many leading packages
   * as it takes to fit in 64 characters.
   */
  String name() default "";

  /** In the syntax of Spring's {@link CronExpression}, or {@code -} to switch the method off. */
  String cron() default "";

  /**
   * The time from the end of one run to the start of the next, such as {@code 30s}, {@code PT5M} or
   * a number of milliseconds.
   */
  String fixedDelay() default "";

  /** The time from one due time to the next, written as {@link #fixedDelay} is. */
  String fixedRate() default "";

  /** For a delay or a rate, the time until the job's first run ever. By default that is at once. */
  String initialDelay() default "";

  /** The zone of the expression. By default it is the JVM's. */
  String zone() default "";

  /** Holds the annotations of a method that has several. */
  @Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
  @Retention(RetentionPolicy.RUNTIME)
  @Documented
  @Reflective
  @interface List {
    /** The jobs. */
    DurableScheduled[] value();
  }
}

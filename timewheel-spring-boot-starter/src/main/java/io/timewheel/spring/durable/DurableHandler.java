package io.timewheel.spring.durable;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Marks the bean method that handles the {@link DurableTimers} of a name. It takes the key, and
 * optionally the payload as any type that Jackson can read:
 *
 * <pre>{@code
 * @DurableHandler("reminder")
 * void remind(String key, Reminder payload) {}
 * }</pre>
 *
 * <p>A {@link DurableAttempt} may follow as the last parameter. Returning completes the timer and
 * throwing retries it, unless it is a {@link ParkTimerException}. The method must finish its work
 * before it returns, and any result is ignored.
 *
 * <p>If the method is {@code @Transactional} on the timers' {@code DataSource}, the timer is
 * completed in the same commit, so its work there takes effect exactly once. Any other work can be
 * repeated after a crash, and must be idempotent.
 */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Reflective
public @interface DurableHandler {
  /** The name that timers are scheduled under. One method handles each name. */
  String value();
}

package io.timewheel.spring.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

/**
 * Gives a test slice, such as {@code @DataJpaTest}, {@code @JdbcTest} or {@code @WebMvcTest}, the
 * scheduler and the durable timers, in real time. {@link EnableManualTime} includes it.
 *
 * <p>In a slice with no {@code DataSource}, durable timers get an empty in-memory database if H2 is
 * on the class path.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Inherited
@ImportAutoConfiguration
public @interface AutoConfigureTimeWheel {}

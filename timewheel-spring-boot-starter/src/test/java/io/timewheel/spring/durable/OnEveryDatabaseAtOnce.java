package io.timewheel.spring.durable;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Runs beside the other such tests of its class, while no other class runs. It is for a test that
 * mostly waits, and neither captures the log nor shares static state.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@OnEveryDatabase
@Execution(ExecutionMode.CONCURRENT)
@Tag("side-by-side")
@interface OnEveryDatabaseAtOnce {}

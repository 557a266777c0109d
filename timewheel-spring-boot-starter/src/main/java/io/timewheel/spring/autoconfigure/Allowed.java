package io.timewheel.spring.autoconfigure;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The values that a property may have. {@link AllowedValues} enforces it. */
@Target(ElementType.FIELD)
@Retention(RetentionPolicy.RUNTIME)
@interface Allowed {
  /** Completes the sentence "It must be ...". */
  String value();

  /** The least value, written as a user would write it. Empty for no limit. */
  String min() default "";

  /** The greatest value, written as a user would write it. Empty for no limit. */
  String max() default "";
}

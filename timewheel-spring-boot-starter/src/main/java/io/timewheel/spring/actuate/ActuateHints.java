package io.timewheel.spring.actuate;

import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** What a native image cannot work out: the page's files, and replies of no declared type. */
final class ActuateHints implements RuntimeHintsRegistrar {
  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
    hints.resources().registerPattern("io/timewheel/spring/actuate/ui*");
    new BindingReflectionHintsRegistrar()
        .registerReflectionHints(
            hints.reflection(),
            ErrorReply.class,
            ControlWebExtension.Csrf.class,
            TimeWheelControlEndpoint.JobReply.class,
            TimeWheelControlEndpoint.DurableJobReply.class,
            TimeWheelControlEndpoint.RemoveReply.class,
            TimeWheelControlEndpoint.PauseReply.class,
            TimeWheelControlEndpoint.RetryReply.class);
  }
}

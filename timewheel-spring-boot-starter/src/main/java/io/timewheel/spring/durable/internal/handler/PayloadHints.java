package io.timewheel.spring.durable.internal.handler;

import io.timewheel.spring.durable.DurableHandler;
import java.lang.reflect.Type;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.util.ClassUtils;

/** Lets Jackson reach the payload types of {@link DurableHandler} methods in a native image. */
final class PayloadHints implements BeanRegistrationAotProcessor {
  @Override
  public @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
    Class<?> type = ClassUtils.getUserClass(bean.getBeanClass());
    Type[] payloads =
        HandlerFinder.annotatedMethods(type).stream()
            .map(method -> Handler.payloadType(method, type))
            .filter(Objects::nonNull)
            .toArray(Type[]::new);
    return payloads.length == 0
        ? null
        : (generation, code) ->
            new BindingReflectionHintsRegistrar()
                .registerReflectionHints(generation.getRuntimeHints().reflection(), payloads);
  }
}

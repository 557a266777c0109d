package io.timewheel.spring.durable.internal.handler;

import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reaches the values of a payload that is a collection, a map, an array or an {@code Optional}.
 * Their declared type is erased, so Jackson would write them with no type ids.
 */
final class Containers {
  private Containers() {}

  /** Returns a container with the same JSON shape and replaced values, or else the payload. */
  static @Nullable Object replaceValues(@Nullable Object payload, UnaryOperator<Object> replace) {
    return copy(payload, UnaryOperator.identity(), replace);
  }

  private static @Nullable Object copy(
      @Nullable Object value, UnaryOperator<Object> ifPlain, UnaryOperator<Object> replace) {
    if (value == null) {
      return null;
    }
    if (value instanceof Object[] array) {
      return Arrays.stream(array).map(each -> copy(each, replace, replace)).toList();
    }
    if (value instanceof Optional<?> optional) {
      return optional.map(content -> copy(content, replace, replace));
    }
    if (value instanceof Collection<?> collection && isStandard(value)) {
      return collection.stream().map(each -> copy(each, replace, replace)).toList();
    }
    if (value instanceof Map<?, ?> map && isStandard(value)) {
      Map<@Nullable Object, @Nullable Object> copied = new LinkedHashMap<>();
      map.forEach((key, each) -> copied.put(key, copy(each, replace, replace)));
      return copied;
    }
    return ifPlain.apply(value);
  }

  /** Any other class may have a JSON form of its own. */
  private static boolean isStandard(Object container) {
    return Stream.of("java.", "kotlin.", "com.google.common.")
        .anyMatch(container.getClass().getName()::startsWith);
  }
}

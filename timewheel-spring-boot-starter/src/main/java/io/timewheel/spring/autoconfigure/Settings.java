package io.timewheel.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.env.Environment;
import org.springframework.util.Assert;

/**
 * Reads properties with Boot's own binding and conversion. Unlike a properties bean, it names what
 * is allowed for an unparsable value too, and it works inside a condition.
 */
final class Settings {
  private final Binder binder;

  Settings(Environment environment) {
    this.binder = Binder.get(environment);
  }

  boolean has(String name) {
    return !text(name).isEmpty();
  }

  boolean isOn(String name, boolean byDefault) {
    return get(name, "true or false", Boolean.class, byDefault, value -> true);
  }

  <T> T get(String name, String allowed, Class<T> type, T byDefault, Predicate<T> valid) {
    AtomicReference<T> result = new AtomicReference<>(byDefault);
    apply(
        name,
        allowed,
        type,
        value -> {
          Assert.isTrue(valid.test(value), allowed);
          result.set(value);
        });
    return requireNonNull(result.get());
  }

  /** Passes a value that is set to a setter, which refuses it by throwing. */
  <T> void apply(String name, String allowed, Class<T> type, Consumer<T> setter) {
    String text = text(name);
    if (text.isEmpty()) {
      return;
    }
    try {
      setter.accept(
          requireNonNull(ApplicationConversionService.getSharedInstance().convert(text, type)));
    } catch (ConversionException | IllegalArgumentException e) {
      throw new InvalidConfigurationPropertyValueException(
          name, text, "It must be " + allowed + ".");
    }
  }

  private String text(String name) {
    return requireNonNull(binder.bind(name, String.class).orElse("")).strip();
  }
}

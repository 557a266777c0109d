package io.timewheel.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.context.annotation.Role;
import org.springframework.core.convert.ConversionException;

/**
 * Checks the properties that are marked {@link Allowed} as Boot binds them. A value that cannot be
 * converted, or is out of range, stops start-up with the property, the value and what is allowed.
 */
final class AllowedValues extends AbstractBindHandler {
  AllowedValues(BindHandler parent) {
    super(parent);
  }

  @Override
  public @Nullable Object onSuccess(
      ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
    Allowed allowed = target.getAnnotation(Allowed.class);
    if (allowed != null && !isInRange(result, allowed)) {
      throw new IllegalArgumentException("Out of range"); // Boot passes this to onFailure.
    }
    return super.onSuccess(name, target, context, result);
  }

  @Override
  public @Nullable Object onFailure(
      ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error)
      throws Exception {
    Allowed allowed = target.getAnnotation(Allowed.class);
    ConfigurationProperty property = context.getConfigurationProperty();
    if (allowed == null || property == null) {
      return super.onFailure(name, target, context, error);
    }
    // A properties file keeps the spaces after a value, and Boot's durations do not allow them.
    String text =
        requireNonNull(context.getBinder().bind(name.toString(), String.class).orElse("")).strip();
    if (text.isEmpty()) {
      return null;
    }
    Object value = convertOrNull(text, target.getType().toClass());
    if (value == null || !isInRange(value, allowed)) {
      throw invalid(name.toString(), text, allowed.value());
    }
    return value;
  }

  static InvalidConfigurationPropertyValueException invalid(
      String name, String text, String allowed) {
    return new InvalidConfigurationPropertyValueException(
        name, text, "It must be " + allowed + ".");
  }

  static <T> @Nullable T convertOrNull(String text, Class<T> type) {
    try {
      return ApplicationConversionService.getSharedInstance().convert(text, type);
    } catch (ConversionException e) {
      return null;
    }
  }

  private static boolean isInRange(Object value, Allowed allowed) {
    return (allowed.min().isEmpty() || compare(value, allowed.min()) >= 0)
        && (allowed.max().isEmpty() || compare(value, allowed.max()) <= 0);
  }

  @SuppressWarnings("unchecked") // The limit is converted to the value's own class.
  private static int compare(Object value, String limit) {
    return ((Comparable<Object>) value)
        .compareTo(requireNonNull(convertOrNull(limit, value.getClass())));
  }

  /** Adds the checks to Boot's binding. Import it wherever such properties are enabled. */
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static final class Advisor implements ConfigurationPropertiesBindHandlerAdvisor {
    @Override
    public BindHandler apply(BindHandler parent) {
      return new AllowedValues(parent);
    }
  }
}

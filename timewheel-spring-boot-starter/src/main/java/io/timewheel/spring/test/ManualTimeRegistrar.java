package io.timewheel.spring.test;

import io.timewheel.ManualTime;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.function.Function;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.type.AnnotationMetadata;

/** Registers the beans behind {@link EnableManualTime}. */
final class ManualTimeRegistrar implements ImportBeanDefinitionRegistrar {
  @Override
  public void registerBeanDefinitions(
      AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
    if (registry.containsBeanDefinition("manualTime")) {
      return; // A class and its superclass both have the annotation, and the class comes first.
    }
    var annotation = metadata.getAnnotations().get(EnableManualTime.class);
    Instant start =
        parse(
            "start", annotation.getString("start"), text -> OffsetDateTime.parse(text).toInstant());
    ZoneId zone = parse("zone", annotation.getString("zone"), ZoneId::of);

    RootBeanDefinition time = new RootBeanDefinition(ManualTime.class);
    time.getConstructorArgumentValues().addIndexedArgumentValue(0, start);
    time.getConstructorArgumentValues().addIndexedArgumentValue(1, zone);
    time.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
    registry.registerBeanDefinition("manualTime", time);
    registry.registerBeanDefinition(
        "manualTimeInstaller", new RootBeanDefinition(ManualTimeInstaller.class));
    registry.registerBeanDefinition(
        "manualTimeRoutingRegistration",
        new RootBeanDefinition(ManualTimeRouting.Registration.class));
  }

  private static <T> T parse(String attribute, String text, Function<String, T> parser) {
    try {
      return parser.apply(text.strip());
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(
          "@EnableManualTime has an invalid "
              + attribute
              + ", '"
              + text
              + "'. Write it like start = \"2027-03-01T08:00:00Z\", zone = \"Europe/Paris\".",
          e);
    }
  }
}

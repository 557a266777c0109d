package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.Bean;

/** Payloads go through the application's mapper, and outlive changes to their class. */
class PayloadTest extends OnDatabases {
  record Person(String firstName, int visits) {}

  static class Recipient {
    final BlockingQueue<Object> payloads = new LinkedBlockingQueue<>();

    @DurableHandler("person")
    void person(String key, Person person) {
      payloads.add(person);
    }

    @DurableHandler("number")
    void number(String key, long number) {
      payloads.add(number);
    }
  }

  static class OnlyJackson2 extends Recipient {
    /** Takes away what Boot 4 would have added only with its own Jackson starter. */
    @Bean
    static BeanFactoryPostProcessor withoutJackson3() {
      return beans -> {
        if (beans.containsBeanDefinition("jacksonJsonMapper")) {
          ((BeanDefinitionRegistry) beans).removeBeanDefinition("jacksonJsonMapper");
        }
      };
    }

    @Bean
    ObjectMapper mapper() {
      return new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);
    }
  }

  private static Object deliver(App app, Object payload) throws InterruptedException {
    app.timers().schedule("person", "key", Instant.EPOCH, payload);
    return app.bean(Recipient.class).payloads.poll(20, SECONDS);
  }

  @OnEveryDatabase
  void anApplicationWhoseOnlyMapperIsJackson2GetsThatOne(TestDatabase database) throws Exception {
    App app = start(database, OnlyJackson2.class);
    assertThat(deliver(app, Map.of("first_name", "Ann", "visits", 2)))
        .isEqualTo(new Person("Ann", 2));
    assertThat(deliver(app, Map.of("first_name", "Ann", "removed", 2)))
        .isEqualTo(new Person("Ann", 0));
  }

  @OnEveryDatabase
  void aFieldMayBeAddedOrRemovedEvenWithAStrictMapper(TestDatabase database) throws Exception {
    App app =
        start(
            database,
            Recipient.class,
            "timewheel.durable.max-attempts=1",
            "spring.jackson.deserialization.fail-on-unknown-properties=true",
            "spring.jackson.deserialization.fail-on-null-for-primitives=true");
    assertThat(deliver(app, Map.of("firstName", "Ann", "removed", true)))
        .isEqualTo(new Person("Ann", 0));
    app.timers().schedule("number", "no number at all", Instant.EPOCH, null);
    app.awaitCounts(0, 0, 1);
  }

  @OnEveryDatabase
  void aChangeOfNamingLosesNoField(TestDatabase database) throws Exception {
    try (App before = start(database, NoHandlers.class)) {
      before.timers().schedule("person", "known", Instant.EPOCH, new Person("Ann", 2));
      before.timers().schedule("person", "odd", Instant.EPOCH, Map.of("FIRST-NAME", "secret"));
    }
    App app =
        start(
            database,
            Recipient.class,
            "timewheel.durable.max-attempts=1",
            "spring.jackson.property-naming-strategy=SNAKE_CASE");
    assertThat(app.bean(Recipient.class).payloads.poll(20, SECONDS))
        .isEqualTo(new Person("Ann", 2));
    app.awaitCounts(0, 0, 1);
    assertThat(app.timers().find("person", "odd").orElseThrow().lastError())
        .contains("'first_name' under another naming strategy")
        .doesNotContain("secret");
  }

  static class TwoMappers extends OnlyJackson2 {
    @Bean
    ObjectMapper second() {
      return new ObjectMapper();
    }
  }

  @Test
  void withTwoMappersAndNoPrimaryAPlainOneIsUsed() {
    App app = start(TestDatabase.H2, TwoMappers.class);
    app.timers().schedule("unhandled", "key", FAR, new Named("Ann"));
    assertThat(app.jdbc().queryForObject("select payload from timewheel_timers", byte[].class))
        .asString(java.nio.charset.StandardCharsets.UTF_8)
        .isEqualTo("{\"firstName\":\"Ann\"}");
  }

  record Named(String firstName) {}
}

package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.mockito.Mockito;
import org.springframework.aot.generate.GenerationContext;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.aot.AotServices;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.util.Assert;

/** What the meters show of deliveries, and what a native image is told. */
class ObservationsTest extends OnDatabases {
  @OnEveryDatabase
  void eachDeliveryIsTimedByNameAndOutcomeWithItsLateness(TestDatabase database) {
    try (var app =
        Apps.startWith(
            "datasource",
            Scripted.OnManualTime.class,
            settings(database, "timewheel.durable.max-attempts=2"))) {
      DurableTimers timers = app.getBean(DurableTimers.class);
      app.getBean(Scripted.class).then =
          (key, attempt) -> Assert.state(key.equals("secret good"), "secret message");
      timers.schedule("job", "secret good", Scripted.START.minusSeconds(7), "secret payload");
      timers.schedule("job", "secret bad", Duration.ZERO);
      timers.scheduleRecurring("job", "secret series", "@hourly", ZoneOffset.UTC);
      app.getBean(ManualTime.class).advance(Duration.ofMinutes(90));

      MeterRegistry meters = app.getBean(MeterRegistry.class);
      assertThat(meters.get("timewheel.durable.delivery").tag("name", "job").timers())
          .map(
              timer ->
                  timer.getId().getTag("outcome")
                      + " "
                      + timer.getId().getTag("error")
                      + " "
                      + timer.count())
          .containsExactlyInAnyOrder(
              "success none 1",
              "retry IllegalStateException 2",
              "parked IllegalStateException 1",
              "exhausted IllegalStateException 1");
      Timer lateness = meters.get("timewheel.durable.lateness").tag("name", "job").timer();
      assertThat(lateness.count()).isEqualTo(5);
      assertThat(lateness.totalTime(SECONDS)).isEqualTo(7);
      assertThat(app.getBean(PrometheusMeterRegistry.class).scrape())
          .contains("timewheel_durable_delivery_seconds")
          .doesNotContain("secret");
    }
  }

  static class BrokenObserver extends Scripted.OnManualTime {
    @Bean
    static ObservationRegistry observations() {
      var starts = new AtomicInteger();
      ObservationRegistry registry = ObservationRegistry.create();
      registry
          .observationConfig()
          .observationHandler(
              new ObservationHandler<>() {
                @Override
                public boolean supportsContext(Observation.Context context) {
                  return context instanceof ReceiverContext;
                }

                @Override
                public void onStart(Observation.Context context) {
                  Assert.state(starts.incrementAndGet() > 1, "on purpose");
                }

                @Override
                public void onStop(Observation.Context context) {
                  throw new IllegalStateException("on purpose");
                }
              });
      return registry;
    }
  }

  @OnEveryDatabase
  void anObserverThatFailsNeitherSkipsNorRepeatsARun(TestDatabase database) {
    App app = start(database, BrokenObserver.class);
    app.timers().schedule("job", "key", Duration.ZERO);
    app.timers().schedule("job", "other", Duration.ZERO);
    app.bean(ManualTime.class).advance(Duration.ofHours(1));
    assertThat(app.bean(Scripted.class).calls)
        .map(call -> call.attempt().number())
        .containsExactly(1, 1);
    assertThat(app.timers().counts().pending()).isZero();
  }

  record Address(String street) {}

  record Letter(Address to) {}

  static class Post {
    @DurableHandler("letters")
    void send(String key, List<Letter> letters, DurableAttempt attempt) {}
  }

  @Test
  void payloadTypesGetReflectionHints() {
    var beans = new DefaultListableBeanFactory();
    beans.registerBeanDefinition("post", new RootBeanDefinition(Post.class));
    GenerationContext generation = Mockito.mock();
    var runtime = new RuntimeHints();
    Mockito.when(generation.getRuntimeHints()).thenReturn(runtime);
    AotServices.factories().load(BeanRegistrationAotProcessor.class).stream()
        .filter(processor -> processor.getClass().getName().startsWith("io.timewheel"))
        .forEach(
            processor ->
                processor
                    .processAheadOfTime(RegisteredBean.of(beans, "post"))
                    .applyTo(generation, Mockito.mock()));
    var hints = runtime.reflection();
    assertThat(hints.getTypeHint(Letter.class).methods())
        .anyMatch(method -> method.getName().equals("to"));
    assertThat(hints.getTypeHint(Address.class).methods())
        .anyMatch(method -> method.getName().equals("street"));
  }
}

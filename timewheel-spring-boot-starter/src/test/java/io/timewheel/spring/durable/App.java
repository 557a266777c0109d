package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.durable.internal.model.Timing;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.stream.Collectors;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * An application with only what durable timers need, short intervals, a clock and a {@link Tap}.
 */
record App(ConfigurableApplicationContext context) implements AutoCloseable {
  private static final String NEEDED =
      ".*\\.(DataSource|DataSourceTransactionManager|JdbcTemplate|Transaction|Jackson|Aop|PropertyPlaceholder|DurableTimers)AutoConfiguration";

  /** A dead instance is known after six looks, and a seventh would have shown the effect. */
  private static final int LOOKS_PAST_A_TAKEOVER = 8;

  /** Of two settings of one property, the later wins. */
  static App start(Class<?> beans, String... settings) {
    String excluded =
        ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
            .filter(name -> !name.matches(NEEDED))
            .collect(Collectors.joining(","));
    return new App(
        new SpringApplicationBuilder(beans, Instruments.class)
            .properties(
                "spring.autoconfigure.exclude=" + excluded,
                "spring.datasource.hikari.minimum-idle=1",
                "timewheel.durable.enabled=true",
                "timewheel.durable.shutdown-wait=300ms")
            .properties(settings)
            .run());
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  DurableTimers timers() {
    return bean(DurableTimers.class);
  }

  TransactionTemplate transaction() {
    return bean(TransactionTemplate.class);
  }

  TransactionTemplate transaction(Isolation isolation) {
    var transaction = new TransactionTemplate(bean(PlatformTransactionManager.class));
    transaction.setIsolationLevel(isolation.value());
    return transaction;
  }

  JdbcTemplate jdbc() {
    return bean(JdbcTemplate.class);
  }

  Tap tap() {
    return bean(Tap.class);
  }

  TestClock clock() {
    return bean(TestClock.class);
  }

  void awaitCounts(long pending, long overdue, long parked) {
    OnDatabases.eventually()
        .untilAsserted(
            () ->
                assertThat(timers().counts())
                    .isEqualTo(new DurableTimers.Counts(pending, overdue, parked)));
  }

  /** Waits until this instance would have taken over any claim that it thought dead. */
  void awaitChanceToTakeOver() {
    tap().awaitMore("select claimed_by", LOOKS_PAST_A_TAKEOVER);
  }

  @Override
  public void close() {
    context.close();
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  @Import({Tap.class, TestClock.class})
  static class Instruments {
    @Bean
    Timing timing(TestClock clock) {
      return new Timing(
          clock.withZone(ZoneOffset.UTC),
          Timing.standard().jitter(),
          Duration.ofMillis(200),
          Duration.ofMillis(100),
          Duration.ofMillis(500));
    }
  }
}

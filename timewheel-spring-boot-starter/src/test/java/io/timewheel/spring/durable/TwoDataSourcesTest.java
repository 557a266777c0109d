package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.spring.autoconfigure.DurableTimersAutoConfiguration;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** {@link TimewheelDataSource} chooses where the timers are kept. */
class TwoDataSourcesTest extends OnDatabases {
  private static final Map<String, Boolean> completedByCommit = new ConcurrentHashMap<>();

  private static DataSource inMemory() {
    return new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
  }

  static class Handlers {
    @Autowired DurableTimers timers;

    @Transactional("jobsManager")
    @DurableHandler("on-jobs")
    public void onJobs(String key) {
      noteCommit("on-jobs", key);
    }

    @Transactional
    @DurableHandler("on-shop")
    public void onShop(String key) {
      noteCommit("on-shop", key);
    }

    private void noteCommit(String name, String key) {
      TransactionSynchronizationManager.registerSynchronization(
          new TransactionSynchronization() {
            @Override
            public void afterCommit() {
              completedByCommit.put(name, timers.find(name, key).isEmpty());
            }
          });
    }
  }

  @Import(Handlers.class)
  static class Shop {
    @Bean
    @Primary
    DataSource shop() {
      return inMemory();
    }

    @Bean
    @TimewheelDataSource
    DataSource jobs(Environment environment) {
      return new DriverManagerDataSource(
          environment.getProperty("spring.datasource.url"),
          environment.getProperty("spring.datasource.username"),
          null);
    }

    @Bean
    @Primary
    JdbcTransactionManager shopManager(DataSource shop) {
      return new JdbcTransactionManager(shop);
    }

    @Bean
    JdbcTransactionManager jobsManager(@Qualifier("jobs") DataSource jobs) {
      return new JdbcTransactionManager(jobs);
    }
  }

  @OnEveryDatabase
  void onlyTheTransactionsOfTheMarkedDataSourceShareACommitWithTimers(TestDatabase database) {
    App app = start(database, Shop.class);
    for (String manager : new String[] {"shopManager", "jobsManager"}) {
      new TransactionTemplate(app.context().getBean(manager, JdbcTransactionManager.class))
          .executeWithoutResult(
              status -> {
                app.timers().schedule("rolled-back", manager, FAR);
                status.setRollbackOnly();
              });
    }
    assertThat(
            direct(database).queryForList("select timer_key from timewheel_timers", String.class))
        .containsExactly("shopManager");
    assertThatThrownBy(() -> app.jdbc().execute("select * from timewheel_timers"))
        .hasStackTraceContaining("not found");

    completedByCommit.clear();
    app.timers().schedule("on-jobs", "key", Instant.EPOCH);
    app.timers().schedule("on-shop", "key", Instant.EPOCH);
    eventually().until(() -> completedByCommit.size() == 2);
    assertThat(completedByCommit).isEqualTo(Map.of("on-jobs", true, "on-shop", false));
    app.awaitCounts(1, 0, 0);
  }

  static class Marked {
    @Bean
    @TimewheelDataSource
    DataSource jobs() {
      return inMemory();
    }
  }

  static class MarkedTwice extends Marked {
    @Bean
    @TimewheelDataSource
    DataSource more() {
      return inMemory();
    }
  }

  static class MarkedAndNoDefaultCandidate {
    @Bean(defaultCandidate = false)
    @TimewheelDataSource
    DataSource hidden() {
      return inMemory();
    }
  }

  private final ApplicationContextRunner withoutPrimary =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(DurableTimersAutoConfiguration.class))
          .withPropertyValues("timewheel.durable.enabled=true")
          .withBean("first", DataSource.class, TwoDataSourcesTest::inMemory)
          .withBean("second", DataSource.class, TwoDataSourcesTest::inMemory);

  @Test
  void theMarkNeedsNoPrimaryDataSource() {
    Map.of("jobs", Marked.class, "hidden", MarkedAndNoDefaultCandidate.class)
        .forEach(
            (name, beans) ->
                withoutPrimary
                    .withUserConfiguration(beans)
                    .run(
                        app ->
                            assertThat(
                                    new JdbcTemplate(app.getBean(name, DataSource.class))
                                        .queryForList("select * from timewheel_timers"))
                                .isEmpty()));
  }

  @Test
  void twoMarksStopStartUp() {
    withoutPrimary
        .withUserConfiguration(MarkedTwice.class)
        .run(
            app -> assertThat(app).getFailure().hasMessageContainingAll("found 2", "jobs", "more"));
  }
}

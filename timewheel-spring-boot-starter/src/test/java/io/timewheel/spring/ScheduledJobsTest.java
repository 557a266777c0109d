package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.timewheel.ManualTime;
import io.timewheel.spring.JobStatus.Outcome;
import io.timewheel.spring.autoconfigure.TimeWheelAutoConfiguration;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import reactor.core.publisher.Mono;

/** {@code @Scheduled} methods as jobs, and their options. */
class ScheduledJobsTest {
  private static final String HERE = ScheduledJobsTest.class.getName() + "$";

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(TimeWheelAutoConfiguration.class))
          .withUserConfiguration(OnManualTime.class);

  @EnableScheduling
  @EnableManualTime
  static class OnManualTime {}

  abstract static class Noting {
    @org.springframework.beans.factory.annotation.Autowired ManualTime time;

    /** The millisecond at which each run began. */
    final List<Long> runs = new ArrayList<>();

    void note() {
      runs.add(NANOSECONDS.toMillis(time.nanoTime()));
    }
  }

  abstract static class Base {
    @Scheduled(fixedRate = 90_000)
    void inherited() {}
  }

  static class Kinds extends Base implements SchedulingConfigurer {
    @Scheduled(fixedDelay = 1500)
    void delay() {}

    @Scheduled(cron = "0 0 3 * * *")
    @JobOptions(name = "${job.name}", jitter = "${job.jitter:5m}")
    void cron() {}

    @Scheduled(fixedRateString = "1h")
    @JobOptions(name = "reactive")
    Mono<Void> poll() {
      return Mono.empty();
    }

    @Scheduled(cron = Scheduled.CRON_DISABLED)
    void disabled() {}

    @Override
    public void configureTasks(ScheduledTaskRegistrar registrar) {
      registrar.addFixedRateTask(() -> {}, Duration.ofSeconds(1));
    }
  }

  @Test
  void eachMethodIsAJobAndOtherSeriesAreNot() {
    runner
        .withBean(Kinds.class)
        .withPropertyValues("job.name=nightly")
        .run(
            app ->
                assertThat(scheduler(app).getJobs())
                    .extracting(job -> job.name() + ": " + job.status().schedule())
                    .containsExactly(
                        HERE + "Kinds.delay: 1s500ms after each run",
                        HERE + "Kinds.inherited: every 1m30s",
                        "nightly: cron 0 0 3 * * *, jitter 5m",
                        "reactive: every 1h"));
  }

  static class Twice extends Noting {
    @Scheduled(cron = "10 * * * * *")
    @Scheduled(initialDelay = 25_000, fixedRate = 60_000)
    @JobOptions(name = "twice")
    void run() {
      note();
    }
  }

  @Test
  void aMethodWithTwoSchedulesIsOneJobThatSpringsListFollows() {
    runner
        .withBean(Twice.class)
        .run(
            app -> {
              assertThat(scheduler(app).getJobs()).hasSize(1);
              Job job = job(app, "twice");
              assertThat(job.status().schedule()).isEqualTo("cron 10 * * * * *; every 1m");
              advance(app, 60);
              job.pause();
              assertThat(springsTasks(app))
                  .extracting(ScheduledTask::nextExecution)
                  .containsOnlyNulls();
              advance(app, 60);
              job.resume();
              advance(app, 60);
              assertThat(app.getBean(Twice.class).runs)
                  .containsExactly(10_000L, 25_000L, 130_000L, 145_000L);

              job.reschedule(JobTest.every(7200));
              assertThat(springsTasks(app))
                  .hasSize(2)
                  .allSatisfy(
                      task ->
                          assertThat(task.nextExecution())
                              .isAfter(Instant.now().plusSeconds(3600)));
            });
  }

  @Test
  void beansOfOneClassGetNumbersAndTakeTheirJobsWithThem() {
    runner
        .withBean(
            "twice", Twice.class, Twice::new, bean -> bean.setScope(BeanDefinition.SCOPE_PROTOTYPE))
        .run(
            app -> {
              app.getBean(Twice.class);
              Twice second = app.getBean(Twice.class);
              app.getBean(Twice.class);
              job(app, "twice#2").reschedule(JobTest.every(1));
              app.getAutowireCapableBeanFactory().destroyBean(second);
              assertThat(scheduler(app).getJobs())
                  .extracting(Job::name)
                  .containsExactly("twice", "twice#3");
              assertThat(scheduler(app).getScheduledExecutor().getQueuedCount()).isEqualTo(4);
            });
  }

  static class Once extends Noting {
    @Scheduled(initialDelay = 5000)
    @JobOptions(name = "once")
    void run() {
      note();
    }
  }

  @Test
  void aMethodThatRunsOnceIsAJobThatCanBeRunAgain() {
    runner
        .withBean(Once.class)
        .run(
            app -> {
              advance(app, 60);
              assertThat(job(app, "once").status())
                  .extracting(JobStatus::schedule, JobStatus::state)
                  .containsExactly("once", JobStatus.State.ENDED);
              job(app, "once").runNow();
              advance(app, 60);
              assertThat(app.getBean(Once.class).runs).containsExactly(5000L, 60_000L);
            });
  }

  static class Proxied implements Runnable {
    @Override
    @Scheduled(fixedRate = 1000)
    @JobOptions(jitter = "1s")
    public void run() {}
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aProxyHidesNeitherTheClassNorTheOptions(boolean subclassing) {
    ProxyFactory proxies = new ProxyFactory(new Proxied());
    proxies.setProxyTargetClass(subclassing);
    runner
        .withBean(Runnable.class, () -> (Runnable) proxies.getProxy())
        .run(
            app ->
                assertThat(job(app, HERE + "Proxied.run").status().schedule())
                    .endsWith("jitter 1s"));
  }

  static class JitteredRate extends Noting {
    @Scheduled(initialDelay = 10_000, fixedRate = 10_000)
    @JobOptions(name = "jittered", jitter = "9s")
    void run() {
      note();
    }
  }

  static class JitteredCron extends Noting {
    @Scheduled(cron = "*/10 * * * * *")
    @JobOptions(name = "jittered", jitter = "9s")
    void run() {
      note();
      time.stall(Duration.ofSeconds(3)); // Often past the next time, which must not be lost.
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {JitteredRate.class, JitteredCron.class})
  void jitterIsNeverEarlyAndNeverDrifts(Class<? extends Noting> type) {
    runner
        .withBean(type)
        .run(
            app -> {
              advance(app, 10_009);
              List<Long> runs = app.getBean(type).runs;
              List<Long> offsets =
                  IntStream.range(0, 1000).mapToObj(i -> runs.get(i) - 10_000L * (i + 1)).toList();
              assertThat(offsets)
                  .allMatch(offset -> offset >= 0 && offset < 9000)
                  .anyMatch(offset -> offset < 3000)
                  .anyMatch(offset -> offset > 6000);
            });
  }

  @ParameterizedTest
  @CsvSource({"catch-up, 10", "coalesce, 1"})
  void aRateWithJitterKeepsThePolicyForMissedRuns(String policy, int expected) {
    runner
        .withBean(JitteredRate.class)
        .withPropertyValues("timewheel.missed-runs=" + policy)
        .run(
            app -> {
              app.getBean(ManualTime.class).stall(Duration.ofMillis(109_999));
              advance(app, 0);
              assertThat(app.getBean(JitteredRate.class).runs).hasSize(expected);
            });
  }

  @Test
  void aRateWithJitterStopsWhenTheContextBeginsToClose() {
    runner
        .withBean(JitteredRate.class)
        .run(
            app -> {
              scheduler(app).getScheduledExecutor().shutdown();
              advance(app, 60);
              assertThat(app.getBean(JitteredRate.class).runs).isEmpty();
            });
  }

  static class JitteredDelay extends Noting {
    @Scheduled(fixedDelay = 10_000)
    @JobOptions(jitter = "5s")
    void run() {
      note();
      time.stall(Duration.ofSeconds(2));
    }
  }

  @Test
  void jitterOnlyLengthensADelay() {
    runner
        .withBean(JitteredDelay.class)
        .run(
            app -> {
              advance(app, 2000);
              List<Long> runs = app.getBean(JitteredDelay.class).runs;
              assertThat(IntStream.range(0, 100).mapToObj(i -> runs.get(i + 1) - runs.get(i)))
                  .allMatch(gap -> gap >= 12_000 && gap <= 17_000)
                  .anyMatch(gap -> gap > 14_000);
            });
  }

  static class Limited extends Noting {
    @Scheduled(initialDelay = 1000, fixedDelay = 1000)
    @JobOptions(name = "limited", timeout = "10m")
    void run() throws InterruptedException {
      note();
      if (runs.size() == 1) {
        time.stall(Duration.ofMinutes(10));
        new CountDownLatch(1).await();
      }
      time.stall(Duration.ofMinutes(9));
    }
  }

  @Test
  void aTimeoutKeepsToManualTime() {
    runner
        .withBean(Limited.class)
        .run(
            app -> {
              Job job = job(app, "limited");
              assertThatThrownBy(() -> advance(app, 1))
                  .hasRootCauseInstanceOf(InterruptedException.class);
              assertThat(job.status().lastRun())
                  .extracting(JobStatus.Run::outcome, JobStatus.Run::error)
                  .containsExactly(Outcome.TIMED_OUT, "java.lang.InterruptedException");
              advance(app, 1);
              assertThat(job.status())
                  .extracting(JobStatus::runs, JobStatus::failures)
                  .containsExactly(2L, 1L);
            });
  }

  static class Configured {
    @Scheduled(fixedRate = 1000)
    @JobOptions(name = "${name:one}", timeout = "${timeout:}", jitter = "${jitter:}")
    void one() {}

    @Scheduled(fixedRate = 1000)
    @JobOptions(name = "two", timeout = "${reactiveTimeout:}")
    Mono<Void> two() {
      return Mono.empty();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "timeout=soon | Configured.one: timeout must be a duration such as 30s or PT30S, but is 'soon'",
        "timeout=0s | Configured.one: timeout must be positive",
        "jitter=-1s | Configured.one: jitter must not be negative, but is '-1s'",
        "name=two | the name 'two' is taken by io.timewheel.spring.ScheduledJobsTest$Configured.",
        "reactiveTimeout=1s | Configured.two: a timeout cannot interrupt a reactive method"
      })
  void badOptionsStopTheStart(String setting, String message) {
    runner
        .withBean(Configured.class)
        .withPropertyValues(setting)
        .run(app -> assertThat(app).getFailure().hasMessageContaining(message));
  }

  @Test
  void aRunOnRequestIsObservedAndTrackedLikeAnyOther() {
    try (var app = Apps.start(ObservedTwice.class)) {
      job(app, "twice").runNow();
      advance(app, 0);
      assertThat(app.getBean(MeterRegistry.class).get("tasks.scheduled.execution").timer().count())
          .isOne();
      assertThat(springsTasks(app))
          .extracting(task -> task.getTask().getLastExecutionOutcome().status().name())
          .contains("SUCCESS");
    }
  }

  @Import({OnManualTime.class, Twice.class})
  static class ObservedTwice {}

  private static TimeWheelScheduler scheduler(ApplicationContext app) {
    return app.getBean(TimeWheelScheduler.class);
  }

  private static Job job(ApplicationContext app, String name) {
    return scheduler(app).findJob(name).orElseThrow();
  }

  private static void advance(ApplicationContext app, long seconds) {
    app.getBean(ManualTime.class).advance(Duration.ofSeconds(seconds));
  }

  private static Set<ScheduledTask> springsTasks(ApplicationContext app) {
    return app.getBean(ScheduledTaskHolder.class).getScheduledTasks();
  }
}

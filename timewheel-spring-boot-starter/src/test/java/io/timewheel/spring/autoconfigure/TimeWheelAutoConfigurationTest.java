package io.timewheel.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import io.timewheel.ManualTime;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.actuate.TimeWheelEndpoint;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.task.SimpleAsyncTaskSchedulerCustomizer;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.TaskManagementConfigUtils;

@ExtendWith(OutputCaptureExtension.class)
class TimeWheelAutoConfigurationTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  TimeWheelAutoConfiguration.class,
                  TimeWheelActuatorAutoConfiguration.class,
                  TaskExecutionAutoConfiguration.class,
                  TaskSchedulingAutoConfiguration.class));

  @EnableScheduling
  static class Scheduling {}

  private static TimeWheelScheduler scheduler(ApplicationContext context) {
    return context.getBean("taskScheduler", TimeWheelScheduler.class);
  }

  /** Keeps white space around the value, as a properties file does. */
  private ApplicationContextRunner withExactly(String name, String value) {
    return runner.withInitializer(
        context ->
            context
                .getEnvironment()
                .getPropertySources()
                .addFirst(
                    new org.springframework.core.env.MapPropertySource(
                        "exact", Map.of(name, value))));
  }

  @Test
  void registersTheSchedulerWithoutSwitchingSchedulingOn() {
    runner.run(
        context -> {
          assertThat(context)
              .hasSingleBean(TaskScheduler.class)
              .hasBean("applicationTaskExecutor")
              .doesNotHaveBean(TaskManagementConfigUtils.SCHEDULED_ANNOTATION_PROCESSOR_BEAN_NAME)
              .doesNotHaveBean(ExecutorService.class);
          var executor = scheduler(context).getScheduledExecutor();
          assertThat(executor.snapshot().tick()).isEqualTo(Duration.ofMillis(1));
          assertThat(executor.getMaxPending()).isEqualTo(Runtime.getRuntime().maxMemory() / 100);
        });
  }

  @ParameterizedTest
  @CsvSource({
    "100us, PT0.0001S",
    "10ms, PT0.01S",
    "1s, PT1S",
    "5, PT0.005S",
    "' 2MS ', PT0.002S",
    "PT0.5S, PT0.5S",
    "'', PT0.001S"
  })
  void readsTheTick(String text, Duration tick) {
    withExactly("timewheel.tick", text)
        .run(
            context -> {
              assertThat(scheduler(context).getScheduledExecutor().snapshot().tick())
                  .isEqualTo(tick);
              assertThat(scheduler(context).schedule(() -> {}, Instant.now().plusMillis(1)).get())
                  .isNull();
            });
  }

  @ParameterizedTest
  @CsvSource({
    "tick, 0, 100us to 10s",
    "tick, -1ms, 100us to 10s",
    "tick, fast, 100us to 10s",
    "tick, 1.5ms, 100us to 10s",
    "tick, 99us, 100us to 10s",
    "tick, 11s, 100us to 10s",
    "tick, 9223372036854775807d, 100us to 10s",
    "max-pending, 0, at least 1",
    "max-pending, 1e6, at least 1",
    "max-pending, '1,000', at least 1",
    "missed-runs, skip, catch-up or coalesce",
    "enabled, maybe, true or false"
  })
  void aBadValueStopsStartUp(String name, String value, String allowed) {
    withExactly("timewheel." + name, value)
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .rootCause()
                    .hasMessageContainingAll("timewheel." + name, "'" + value + "'", allowed));
  }

  @Test
  void readsEnvironmentVariables() {
    var variables =
        Map.<String, Object>of("TIMEWHEEL_MAXPENDING", "7", "TIMEWHEEL_MISSED_RUNS", "Coalesce");
    var time = new ManualTime();
    runner
        .withBean(
            ThreadPoolTaskSchedulerCustomizer.class,
            () -> s -> ((TimeWheelScheduler) s).setManualTime(time))
        .withInitializer(
            context ->
                context
                    .getEnvironment()
                    .getPropertySources()
                    .addFirst(
                        new org.springframework.core.env.SystemEnvironmentPropertySource(
                            "systemEnvironment", variables)))
        .run(
            context -> {
              assertThat(scheduler(context).getScheduledExecutor().getMaxPending()).isEqualTo(7);
              var runs = new AtomicInteger();
              scheduler(context).scheduleAtFixedRate(runs::incrementAndGet, Duration.ofSeconds(1));
              time.stall(Duration.ofMinutes(1));
              time.advance(Duration.ZERO);
              assertThat(runs).hasValue(1);
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"false", "FALSE ", "off", "no"})
  void canBeSwitchedOff(String value) {
    withExactly("timewheel.enabled", value)
        .withUserConfiguration(Scheduling.class)
        .run(
            context ->
                assertThat(context.getBean("taskScheduler"))
                    .isExactlyInstanceOf(ThreadPoolTaskScheduler.class));
  }

  @Test
  void keepsBootsSettingsDecoratorAndCustomizers() {
    var decorated = new AtomicBoolean();
    runner
        .withPropertyValues(
            "spring.task.scheduling.pool.size=3", "spring.task.scheduling.thread-name-prefix=jobs-")
        .withBean(ThreadPoolTaskSchedulerCustomizer.class, () -> s -> s.setPhase(42))
        .withBean(
            TaskDecorator.class,
            () ->
                task ->
                    () -> {
                      decorated.set(true);
                      task.run();
                    })
        .run(
            context -> {
              TimeWheelScheduler scheduler = scheduler(context);
              assertThat(scheduler.submit(() -> Thread.currentThread().getName()).get())
                  .isEqualTo("jobs-1");
              assertThat(scheduler.getMaxPoolSize()).isEqualTo(3);
              assertThat(scheduler.getPhase()).isEqualTo(42);
              assertThat(decorated).isTrue();
            });
  }

  @Test
  void keepsBootsAwaitTermination() {
    var ran = new AtomicBoolean();
    runner
        .withPropertyValues(
            "spring.task.scheduling.shutdown.await-termination=true",
            "spring.task.scheduling.shutdown.await-termination-period=30s")
        .run(
            context ->
                scheduler(context).schedule(() -> ran.set(true), Instant.now().plusMillis(100)));
    assertThat(ran).isTrue();
  }

  @Test
  void theApplicationsOwnSchedulerWins(CapturedOutput output) {
    runner
        .withBean("mine", ThreadPoolTaskScheduler.class)
        .run(context -> assertThat(context).doesNotHaveBean(TimeWheelScheduler.class));
    runner
        .withBean(
            "pool", ScheduledExecutorService.class, Executors::newSingleThreadScheduledExecutor)
        .run(context -> assertThat(context).doesNotHaveBean(TaskScheduler.class));
    assertThat(output.getAll())
        .containsOnlyOnce("own scheduler: [mine]. To use the wheel")
        .containsOnlyOnce("[pool]");
  }

  @Test
  void theApplicationsOwnWheelNeedsNoExplanation(CapturedOutput output) {
    runner
        .withBean("mine", TimeWheelScheduler.class)
        .run(context -> assertThat(context).doesNotHaveBean("taskScheduler"));
    assertThat(output).doesNotContain("not in use");
  }

  static class WheelDeclaredAsSprings {
    @Bean
    ThreadPoolTaskScheduler mine() {
      TimeWheelScheduler scheduler = new TimeWheelScheduler();
      scheduler.setMaxPending(5);
      scheduler.initialize();
      return scheduler;
    }

    @Bean(defaultCandidate = false)
    TimeWheelScheduler extra() {
      return new TimeWheelScheduler();
    }
  }

  @Test
  void theApplicationsOwnWheelGetsThePropertiesThatItDoesNotSet(CapturedOutput output) {
    runner
        .withUserConfiguration(WheelDeclaredAsSprings.class)
        .withPropertyValues("timewheel.tick=20ms", "timewheel.max-pending=99")
        .run(
            context -> {
              var mine = context.getBean("mine", TimeWheelScheduler.class).getScheduledExecutor();
              assertThat(mine.snapshot().tick()).isEqualTo(Duration.ofMillis(20));
              assertThat(mine.getMaxPending()).isEqualTo(5);
              var extra = context.getBean("extra", TimeWheelScheduler.class).getScheduledExecutor();
              assertThat(extra.snapshot().tick()).isEqualTo(Duration.ofMillis(1));
            });
    assertThat(output).doesNotContain("not in use");
  }

  @Test
  void propertiesThatComeTooLateAreNotIgnoredInSilence(CapturedOutput output) {
    runner
        .withBean(
            "used",
            TimeWheelScheduler.class,
            () -> {
              TimeWheelScheduler scheduler = new TimeWheelScheduler();
              scheduler.initialize();
              scheduler.keyed("keys", key -> {});
              return scheduler;
            })
        .withPropertyValues("timewheel.tick=20ms")
        .run(context -> assertThat(context).hasNotFailed());
    assertThat(output).contains("properties are not applied to the bean 'used'");
  }

  @Test
  void aConfigurerThatBypassesTheWheelIsNamedInTheLog(CapturedOutput output) {
    runner
        .withUserConfiguration(Scheduling.class)
        .run(context -> assertThat(context).hasNotFailed());
    assertThat(output).doesNotContain("do not run on");

    runner
        .withUserConfiguration(Scheduling.class)
        .withBean(
            SchedulingConfigurer.class,
            () -> registrar -> registrar.setScheduler(Executors.newScheduledThreadPool(0)))
        .run(context -> assertThat(context).hasNotFailed());
    assertThat(output.getAll()).containsOnlyOnce("because a SchedulingConfigurer has given them");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void butNotOneThatSetsTheWheelsOwnExecutor(boolean inTheJdksType, CapturedOutput output) {
    runner
        .withUserConfiguration(Scheduling.class)
        .withInitializer(
            context -> {
              SchedulingConfigurer configurer =
                  registrar -> {
                    var wheel = context.getBean(TimeWheelScheduler.class);
                    registrar.setScheduler(
                        inTheJdksType
                            ? wheel.getScheduledThreadPoolExecutor()
                            : wheel.getScheduledExecutor());
                  };
              ((GenericApplicationContext) context)
                  .registerBean(SchedulingConfigurer.class, () -> configurer);
            })
        .run(context -> assertThat(context).hasNotFailed());
    assertThat(output).doesNotContain("do not run on");
  }

  @Test
  void worksWithoutTheActuatorOrMicrometer() {
    runner
        .withClassLoader(
            new FilteredClassLoader("org.springframework.boot.actuate", "io.micrometer.core"))
        .withPropertyValues("management.endpoints.web.exposure.include=*")
        .run(
            context ->
                assertThat(context)
                    .hasSingleBean(TimeWheelScheduler.class)
                    .doesNotHaveBean("timeWheelEndpoint")
                    .doesNotHaveBean("timeWheelMetrics"));
  }

  @Test
  void theEndpointIsNotExposedByDefault() {
    runner.run(context -> assertThat(context).doesNotHaveBean(TimeWheelEndpoint.class));
  }

  @Test
  void thePropertiesHaveIdeMetadata() throws IOException {
    List<String> names = new ArrayList<>();
    for (var url :
        Collections.list(
            getClass()
                .getClassLoader()
                .getResources("META-INF/spring-configuration-metadata.json"))) {
      try (var json = url.openStream()) {
        names.addAll(
            JsonPath.<List<String>>read(json, "$.properties[?(@.description && @.type)].name"));
      }
    }
    assertThat(names)
        .contains(
            "timewheel.enabled",
            "timewheel.tick",
            "timewheel.max-pending",
            "timewheel.missed-runs");
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void withVirtualThreadsRunsAreBoundedAndFuturesFollowTheBody() {
    List<Throwable> handled = new CopyOnWriteArrayList<>();
    runner
        .withPropertyValues(
            "spring.threads.virtual.enabled=true",
            "spring.task.scheduling.simple.concurrency-limit=2")
        .withBean(
            SimpleAsyncTaskSchedulerCustomizer.class, () -> s -> s.setErrorHandler(handled::add))
        .run(
            context -> {
              TimeWheelScheduler scheduler = scheduler(context);
              var release = new Semaphore(0);
              Set<String> threads = ConcurrentHashMap.newKeySet();
              List<Future<?>> futures = new ArrayList<>();
              for (int i = 0; i < 5; i++) {
                futures.add(
                    scheduler.schedule(
                        () -> {
                          threads.add(Thread.currentThread().toString());
                          release.acquireUninterruptibly();
                          throw new IllegalStateException();
                        },
                        Instant.now().plusMillis(i * 3L)));
              }
              await()
                  .until(
                      () ->
                          release.getQueueLength() == 2
                              && scheduler.getScheduledExecutor().snapshot().waiting() == 3);
              assertThat(futures).noneMatch(Future::isDone);
              release.release(5);
              await().until(() -> futures.stream().allMatch(Future::isDone));
              assertThat(threads)
                  .hasSize(5)
                  .allMatch(
                      name -> name.startsWith("VirtualThread") && name.contains("scheduling-"));
              assertThat(handled).hasSize(5);
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "1h"})
  @EnabledForJreRange(min = JRE.JAVA_21)
  void withVirtualThreadsShutdownAwaitsNoPendingTimer(String period) {
    List<Future<?>> pending = new ArrayList<>();
    runner
        .withPropertyValues(
            "spring.threads.virtual.enabled=true",
            "spring.task.scheduling.shutdown.await-termination=true",
            "spring.task.scheduling.shutdown.await-termination-period=" + period)
        .run(context -> pending.add(scheduler(context).schedule(() -> {}, Instant.MAX)));
    assertThat(pending.get(0)).isCancelled();
  }

  @Test
  @EnabledForJreRange(max = JRE.JAVA_20)
  void virtualThreadsAreIgnoredBeforeJava21() {
    runner
        .withPropertyValues("spring.threads.virtual.enabled=true")
        .run(context -> assertThat(scheduler(context).getMaxPoolSize()).isOne());
  }
}

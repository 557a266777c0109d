package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.spring.Apps;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.autoconfigure.TimeWheelAutoConfiguration;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.integration.dsl.IntegrationFlow;
import org.springframework.integration.support.MessageBuilder;
import org.springframework.messaging.MessageChannel;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.util.Assert;

/** Whole Spring Boot applications, with and without the starter. */
final class Applications {
  private Applications() {}

  @EnableScheduling
  @ImportAutoConfiguration({
    TaskExecutionAutoConfiguration.class,
    TaskSchedulingAutoConfiguration.class
  })
  static class Plain {}

  @ImportAutoConfiguration(TimeWheelAutoConfiguration.class)
  static class WithStarter extends Plain {}

  static class Aggregator {
    @Bean
    ThreadPoolTaskSchedulerCustomizer removeOnCancel() {
      return scheduler -> scheduler.setRemoveOnCancelPolicy(true);
    }

    @Bean
    IntegrationFlow orders() {
      return flow ->
          flow.aggregate(spec -> spec.releaseStrategy(group -> false).groupTimeout(600_000))
              .nullChannel();
    }
  }

  static void startUp(String subject) {
    long begin = System.nanoTime();
    start(subject);
    Scenario.figure("start-up, ms", (System.nanoTime() - begin) / 1e6);
  }

  /** Ten tasks at a fixed rate of 100 ms. A warm JVM has first run such tasks 8,000 times. */
  static void small(String subject, int seconds) throws Exception {
    var app = start(subject);
    TaskScheduler scheduler = checked(app, subject.startsWith("Spring"));

    Set<Path> others = Machine.threads();
    if (subject.endsWith("warm")) {
      warmUp(scheduler);
    }
    Lateness lateness = new Lateness();
    Duration period = Duration.ofMillis(100);
    Instant first = Instant.now().plusMillis(500);
    Instant measured = first.plusSeconds(2);
    for (int i = 0; i < 10; i++) {
      Instant[] due = {first.plusNanos(i * 9_913_000L)};
      scheduler.scheduleAtFixedRate(
          () -> {
            if (due[0].isAfter(measured)) {
              lateness.record(Duration.between(due[0], Instant.now()).toNanos());
            }
            due[0] = due[0].plus(period);
          },
          due[0],
          period);
    }
    MILLISECONDS.sleep(2500);
    Set<Path> own = Machine.threads();
    own.removeAll(others);
    long cpuNanos = Machine.threadCpuNanos(own);
    long wakeUps = Machine.wakeUps(own);
    SECONDS.sleep(seconds);
    double runs = 100.0 * seconds;
    Scenario.figure("CPU per run, us", (Machine.threadCpuNanos(own) - cpuNanos) / 1e3 / runs);
    Scenario.figure("wake-ups per run", (Machine.wakeUps(own) - wakeUps) / runs);
    app.close();
    lateness.print();
  }

  /** Leaves gaps between the runs, so that the code for sleeping and waking is compiled too. */
  private static void warmUp(TaskScheduler scheduler) throws InterruptedException {
    CountDownLatch runs = new CountDownLatch(8000);
    Instant first = Instant.now();
    List<Future<?>> series = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      series.add(
          scheduler.scheduleAtFixedRate(
              runs::countDown, first.plusNanos(i * 1_100_000L), Duration.ofMillis(11)));
    }
    runs.await();
    series.forEach(future -> future.cancel(false));
  }

  /** Each message for an open group cancels the group's timeout and schedules a new one. */
  static void aggregator(String subject, int groups) {
    boolean spring = subject.equals("Spring");
    var app = Apps.startWith("integration", Aggregator.class, "timewheel.enabled=" + !spring);
    checked(app, spring);
    MessageChannel input = app.getBean("orders.input", MessageChannel.class);
    IntConsumer send =
        group -> input.send(MessageBuilder.withPayload("part").setCorrelationId(group).build());
    SplittableRandom random = new SplittableRandom(1);
    IntStream.range(0, groups).forEach(send);
    random.ints(3L * groups, 0, groups).forEach(send);
    System.gc();
    long cpu = Machine.cpuNanos();
    long begin = System.nanoTime();
    long messages = 5L * groups;
    random.ints(messages, 0, groups).forEach(send);
    Scenario.figure("CPU, ns", (double) (Machine.cpuNanos() - cpu) / messages);
    Scenario.figure("time, ns", (double) (System.nanoTime() - begin) / messages);
  }

  private static ConfigurableApplicationContext start(String subject) {
    return new SpringApplicationBuilder(
            subject.startsWith("Spring") ? Plain.class : WithStarter.class)
        .run();
  }

  private static TaskScheduler checked(ApplicationContext app, boolean spring) {
    TaskScheduler scheduler = app.getBean(TaskScheduler.class);
    Assert.state(
        spring != scheduler instanceof TimeWheelScheduler, "The wrong scheduler is in use");
    return scheduler;
  }
}

package io.timewheel.spring.test;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import io.timewheel.spring.TimeWheelScheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.util.Assert;

@SpringBootTest(classes = EnableManualTimeTest.Jobs.class)
@EnableManualTime(start = "2027-03-01T00:00:00+01:00", zone = "Europe/Paris")
@DirtiesContext(classMode = DirtiesContext.ClassMode.AFTER_EACH_TEST_METHOD)
class EnableManualTimeTest {
  @Autowired ManualTime time;
  @Autowired Jobs jobs;
  @Autowired TimeWheelScheduler scheduler;

  @Configuration(proxyBeanMethods = false)
  @EnableScheduling
  @org.springframework.boot.autoconfigure.ImportAutoConfiguration(
      io.timewheel.spring.autoconfigure.TimeWheelAutoConfiguration.class)
  static class Jobs {
    final List<String> log = new ArrayList<>();
    final CountDownLatch inRealTime = new CountDownLatch(1);
    @Lazy @Autowired TaskScheduler scheduler;
    boolean broken;

    @Bean(defaultCandidate = false)
    ThreadPoolTaskScheduler springs() {
      return new ThreadPoolTaskScheduler();
    }

    void note(String what) {
      log.add(what + " " + java.time.LocalDateTime.now(scheduler.getClock()));
    }

    @Scheduled(cron = "0 0 9 * * *")
    void daily() {
      Assert.state(!broken, "daily broke");
      note("daily");
    }

    @Scheduled(initialDelayString = "90m", fixedRateString = "7h")
    void rate() {
      note("rate");
    }

    @Scheduled(initialDelayString = "2h", fixedDelayString = "100d")
    void delay() {
      note("delay");
    }

    @Scheduled(initialDelay = 1, scheduler = "springs")
    void elsewhere() {
      inRealTime.countDown();
    }
  }

  @Test
  void everythingRunsInOrderAtItsOwnTime() {
    scheduler.keyed("keys", key -> jobs.note("keyed")).schedule(1, Duration.ofHours(3));
    time.advance(Duration.ofHours(9));
    assertThat(jobs.log)
        .containsExactly(
            "rate 2027-03-01T01:30",
            "delay 2027-03-01T02:00",
            "keyed 2027-03-01T03:00",
            "rate 2027-03-01T08:30",
            "daily 2027-03-01T09:00");
  }

  @Test
  void aMonthOfADailyJob() {
    time.advance(Duration.ofDays(31));
    assertThat(jobs.log.stream().filter(line -> line.startsWith("daily")))
        .hasSize(31)
        .allMatch(line -> line.endsWith("T09:00"));
  }

  @Test
  void aFailureReachesTheTest() {
    jobs.broken = true;
    assertThatIllegalStateException()
        .isThrownBy(() -> time.advance(Duration.ofDays(1)))
        .withMessage("daily broke");
  }

  @Test
  void anotherKindOfSchedulerStaysInRealTime() throws Exception {
    assertThat(jobs.inRealTime.await(20, SECONDS)).isTrue();
  }

  @EnableScheduling
  @EnableManualTime
  @Import(OwnScheduler.class)
  static class Bypassing {
    int runs;

    @Scheduled(fixedRate = 1000, initialDelay = 1000)
    void job() {
      runs++;
    }
  }

  static class OwnScheduler implements SchedulingConfigurer {
    @Override
    public void configureTasks(ScheduledTaskRegistrar registrar) {
      registrar.setScheduler(Executors.newScheduledThreadPool(0));
    }
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void jobsFollowManualTimeThoughAConfigurerGivesThemAnotherScheduler(CapturedOutput output) {
    try (var app = Apps.start(Bypassing.class)) {
      app.getBean(ManualTime.class).advance(Duration.ofSeconds(3));
      assertThat(app.getBean(Bypassing.class).runs).isEqualTo(3);
    }
    assertThat(output)
        .contains("in place of the ConcurrentTaskScheduler")
        .doesNotContain("do not run on");
  }

  @EnableManualTime(start = "tomorrow")
  static class BadStart {}

  @EnableManualTime
  static class NoWheel {}

  @Test
  void misuseIsExplained() {
    new ApplicationContextRunner()
        .withUserConfiguration(BadStart.class)
        .run(
            context ->
                assertThat(context).getFailure().hasMessageContaining("invalid start, 'tomorrow'"));
    new ApplicationContextRunner()
        .withUserConfiguration(NoWheel.class)
        .withPropertyValues("timewheel.enabled=false")
        .run(
            context ->
                assertThat(context).getFailure().hasMessageContaining("no TimeWheelScheduler"));
  }
}

package io.timewheel.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.ManualTime;
import io.timewheel.spring.autoconfigure.TimeWheelAutoConfiguration;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.mockito.Mockito;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/** {@link JobOptions} that cannot be applied stop start-up, unless there are no jobs by choice. */
@ExtendWith(OutputCaptureExtension.class)
class UnappliedJobOptionsTest {
  private final ApplicationContextRunner withoutScheduling =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(TimeWheelAutoConfiguration.class));
  private final ApplicationContextRunner runner =
      withoutScheduling.withUserConfiguration(Scheduling.class);

  @EnableScheduling
  static class Scheduling {}

  static class Report {
    @Scheduled(cron = "${cron:@yearly}", scheduler = "${scheduler:}")
    @JobOptions(name = "report")
    void send() {}
  }

  /** Wraps each method in a class that is not known, as a later Spring might. */
  static class OtherWrapper extends ScheduledAnnotationBeanPostProcessor {
    @Override
    protected Runnable createRunnable(Object target, Method method, String qualifier) {
      return new FutureTask<>(super.createRunnable(target, method, qualifier), null);
    }
  }

  @Test
  void anUnknownWrapperStopsTheStart() {
    assertStops(withoutScheduling.withBean(OtherWrapper.class).withBean(Report.class));
  }

  /** Wraps the argument on entry, as Datadog's agent makes every scheduler do. */
  @SuppressWarnings("serial")
  static class Instrumented extends TimeWheelScheduler {
    final List<SpringSchedulingRunnableWrapper> wrappers = new ArrayList<>();

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
      var wrapper = new SpringSchedulingRunnableWrapper.SchedulingAware(task);
      wrappers.add(wrapper);
      return super.schedule(wrapper, trigger);
    }
  }

  @Test
  void aMethodInAnAgentsWrapperIsAJobAndRunsInIt() {
    var time = new ManualTime();
    var scheduler = new Instrumented();
    scheduler.setManualTime(time);
    runner
        .withBean("taskScheduler", TimeWheelScheduler.class, () -> scheduler)
        .withBean(Report.class)
        .withPropertyValues("cron=0 * * * * *")
        .run(
            app -> {
              assertThat(app).hasNotFailed();
              time.advance(Duration.ofMinutes(2));
              scheduler.findJob("report").orElseThrow().runNow();
              time.advance(Duration.ZERO);
              assertThat(scheduler.wrappers).extracting(wrapper -> wrapper.runs).containsExactly(3);
            });
  }

  static class Plain {
    @Scheduled(cron = "@yearly")
    void send() {}
  }

  @Test
  void anUnknownWrapperIsNoErrorForAMethodWithoutOptions() {
    withoutScheduling
        .withBean(OtherWrapper.class)
        .withBean(Plain.class)
        .run(app -> assertThat(app).hasNotFailed());
  }

  static class PastTheBean implements SchedulingConfigurer {
    private final TimeWheelScheduler scheduler;

    PastTheBean(TimeWheelScheduler scheduler) {
      this.scheduler = scheduler;
    }

    @Override
    public void configureTasks(ScheduledTaskRegistrar registrar) {
      registrar.setScheduler(new ConcurrentTaskScheduler(scheduler.getScheduledExecutor()));
    }
  }

  @Test
  void aConfigurersSchedulerStopsTheStart() {
    assertStops(runner.withBean(PastTheBean.class).withBean(Report.class));
  }

  @Test
  void aQualifierForAnotherSchedulerStopsTheStart() {
    assertStops(
        runner
            .withBean("taskScheduler", TimeWheelScheduler.class)
            .withBean("other", ThreadPoolTaskScheduler.class)
            .withBean(Report.class)
            .withPropertyValues("scheduler=other"));
  }

  @Test
  void aLazyBeanFailsWhenItIsCreatedAndLeavesNoTask() {
    runner
        .withBean(PastTheBean.class)
        .withBean(Report.class, Report::new, bean -> bean.setLazyInit(true))
        .run(
            app -> {
              assertThatThrownBy(() -> app.getBean(Report.class))
                  .hasMessageContaining("Report.send");
              assertThat(app.getBean(ScheduledTaskHolder.class).getScheduledTasks()).isEmpty();
            });
  }

  @Test
  void optionsThatAreAppliedStartWithoutAWarning(CapturedOutput output) {
    runner.withBean(Report.class).run(app -> assertThat(app).hasNotFailed());
    assertThat(output).doesNotContain("WARN");
  }

  static class NotScheduled {
    @JobOptions(timeout = "1s")
    void send() {}
  }

  @Test
  void optionsWithoutAScheduleStopTheStart() {
    runner
        .withBean(NotScheduled.class)
        .run(
            app ->
                assertThat(app)
                    .getFailure()
                    .hasMessageContainingAll("NotScheduled.send", "Add @Scheduled"));
  }

  static class SwitchedOff extends Report {
    @Override
    void send() {}
  }

  @Test
  void setUpsWithNoJobByChoiceStart(CapturedOutput output) {
    ApplicationContextRunner reports = runner.withBean(Report.class);
    Stream.of(
            reports.withPropertyValues("timewheel.enabled=false"),
            reports.withPropertyValues("cron=-"),
            withoutScheduling.withBean(Report.class),
            runner.withBean(SwitchedOff.class))
        .forEach(setUp -> setUp.run(app -> assertThat(app).hasNotFailed()));
    assertThat(output).doesNotContain("@JobOptions");
  }

  @Test
  void anApplicationWithoutAWheelIsWarned(CapturedOutput output) {
    runner
        .withBean(ThreadPoolTaskScheduler.class)
        .withBean(Report.class)
        .run(app -> assertThat(app).hasNotFailed());
    assertThat(output).contains("WARN", "@JobOptions", "Report.send");
  }

  @Test
  void aMockOfTheSchedulerStarts() {
    runner
        .withBean(TimeWheelScheduler.class, () -> Mockito.mock(TimeWheelScheduler.class))
        .withBean(Report.class)
        .run(app -> assertThat(app).hasNotFailed());
  }

  @Test
  void theSchedulerOfAParentContextAppliesThem() {
    withoutScheduling.run(
        parent ->
            runner
                .withParent(parent)
                .withBean(Report.class)
                .run(
                    child ->
                        assertThat(child.getBean(TimeWheelScheduler.class).findJob("report"))
                            .isPresent()));
  }

  private static void assertStops(ApplicationContextRunner setUp) {
    setUp.run(
        app ->
            assertThat(app)
                .getFailure()
                .hasMessageContainingAll("Report.send", "Java agent", "remove @JobOptions"));
  }
}

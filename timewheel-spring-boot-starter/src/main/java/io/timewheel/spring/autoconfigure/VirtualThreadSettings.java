package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.TimeWheelScheduler;
import java.time.Clock;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.task.SimpleAsyncTaskSchedulerBuilder;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.util.Assert;
import org.springframework.util.ErrorHandler;

/**
 * Carries over what Boot and its customizers set on the scheduler that they use with virtual
 * threads. That class has no getters, so this stands in for one and passes each setting on.
 */
@SuppressWarnings("serial")
final class VirtualThreadSettings extends SimpleAsyncTaskScheduler {
  private final TimeWheelScheduler target;

  private VirtualThreadSettings(TimeWheelScheduler target) {
    this.target = target;
  }

  static void apply(SimpleAsyncTaskSchedulerBuilder builder, TimeWheelScheduler scheduler) {
    scheduler.setVirtualThreads(true);
    scheduler.setThreadPerTask(true);
    scheduler.setPoolSize(Integer.MAX_VALUE);
    VirtualThreadSettings settings = new VirtualThreadSettings(scheduler);
    settings.setTaskTerminationTimeout(0); // In this mode, awaiting termination takes a period.
    builder.configure(settings);
  }

  @Override
  public void setConcurrencyLimit(int limit) {
    Assert.isTrue(
        limit != 0,
        "spring.task.scheduling.simple.concurrency-limit must be -1 or positive, but is 0");
    target.setPoolSize(limit < 0 ? Integer.MAX_VALUE : limit);
  }

  /** In this mode Boot waits for running tasks at shutdown, and not for pending ones. */
  @Override
  public void setTaskTerminationTimeout(long millis) {
    target.setAwaitTerminationMillis(millis);
    target.setWaitForTasksToCompleteOnShutdown(millis > 0);
    target.setExecuteExistingDelayedTasksAfterShutdownPolicy(millis == 0);
  }

  @Override
  public void setThreadNamePrefix(@Nullable String prefix) {
    target.setThreadNamePrefix(prefix);
  }

  @Override
  public void setTaskDecorator(TaskDecorator decorator) {
    target.setTaskDecorator(decorator);
  }

  @Override
  public void setErrorHandler(ErrorHandler handler) {
    target.setErrorHandler(handler);
  }

  @Override
  public void setClock(Clock clock) {
    target.setClock(clock);
  }

  @Override
  public void setPhase(int phase) {
    target.setPhase(phase);
  }
}

package io.timewheel.spring.actuate;

import io.timewheel.spring.Job;
import io.timewheel.spring.JobStatus;
import io.timewheel.spring.TimeWheelScheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.StringUtils;

/** Finds a job by name among the scheduler beans, and steers it. */
final class JobControl {
  /** A job, and the bean name of its scheduler. */
  record Target(String schedulerName, TimeWheelScheduler scheduler, Job job) {}

  private final ListableBeanFactory beans;

  JobControl(ListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Looks in every scheduler, unless one is named. Null if none is named, and none has the job. */
  @Nullable Target find(String jobName, @Nullable String schedulerName) {
    Map<String, TimeWheelScheduler> schedulers = new TreeMap<>(TimeWheelEndpoint.schedulers(beans));
    if (StringUtils.hasText(schedulerName)) {
      if (!schedulers.containsKey(schedulerName)) {
        throw ControlRefusal.unknown(
            "Unknown scheduler '" + schedulerName + "': use one of " + schedulers.keySet());
      }
      schedulers.keySet().retainAll(Set.of(schedulerName));
    }
    List<Target> found = new ArrayList<>();
    schedulers.forEach(
        (name, scheduler) ->
            scheduler
                .findJob(jobName)
                .ifPresent(job -> found.add(new Target(name, scheduler, job))));
    if (found.isEmpty() && StringUtils.hasText(schedulerName)) {
      throw unknown(jobName);
    }
    if (found.size() > 1) {
      throw ControlRefusal.badRequest(
          "The job '%s' is in each of %s: choose one with 'scheduler'"
              .formatted(jobName, found.stream().map(Target::schedulerName).toList()));
    }
    return found.isEmpty() ? null : found.get(0);
  }

  /**
   * Acts on a thread of its own. A task decorator copies the context of the thread that schedules,
   * so the job would otherwise go on with the operator's login and trace.
   */
  JobReport steer(Target target, Consumer<Job> action) {
    Job job = target.job();
    try {
      CompletableFuture.runAsync(
              () -> action.accept(job),
              task -> new Thread(null, task, "timewheel-control", 0, false).start())
          .join();
    } catch (CompletionException failure) {
      if (job.status().state() == JobStatus.State.CANCELLED) {
        throw unknown(job.name());
      }
      if (failure.getCause() instanceof RejectedExecutionException) {
        throw ControlRefusal.unavailable(
            "The scheduler '" + target.schedulerName() + "' is at its limit or shutting down");
      }
      throw ControlRefusal.failed(failure.getCause());
    }
    return JobReport.of(job.name(), job.status(), target.scheduler().getClock().instant());
  }

  private static ControlRefusal unknown(String jobName) {
    return ControlRefusal.unknown("Unknown job '" + jobName + "'");
  }
}

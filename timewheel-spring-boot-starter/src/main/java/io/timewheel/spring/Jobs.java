package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.util.Assert;
import org.springframework.util.StringValueResolver;

/** The jobs of one scheduler, by name. */
final class Jobs {
  final JobHost host;

  /** The names of the jobs that are running, cancelled ones included. */
  final Set<String> runningNames = ConcurrentHashMap.newKeySet();

  private final Timetables timetables;
  private final ConcurrentMap<String, WheelJob> byName = new ConcurrentSkipListMap<>();
  private final Map<ScheduledMethod, WheelJob> byMethod = new ConcurrentHashMap<>();

  /** The last number given to tell apart the beans of one class, by the method's plain name. */
  private final Map<String, Integer> lastNumbers = new ConcurrentHashMap<>();

  private volatile StringValueResolver placeholders = text -> text;

  Jobs(JobHost host, Timetables timetables) {
    this.host = host;
    this.timetables = timetables;
  }

  void setPlaceholders(StringValueResolver placeholders) {
    this.placeholders = placeholders;
  }

  /** Creates a job, or replaces its task and trigger. */
  Job put(String name, Runnable task, Trigger trigger) {
    JobSettings settings = JobSettings.named(name);
    Cadence cadence = cadenceOf(trigger);
    SeriesTasks.Wrapped wrapped = host.executors().seriesTasks.wrapTriggered(task);
    while (true) {
      WheelJob job = byName.computeIfAbsent(name, unused -> new WheelJob(settings, null, this));
      try {
        if (job.replace(wrapped, cadence)) {
          return job;
        }
      } finally {
        job.leaveIfEmpty();
      }
    }
  }

  /** Gives a method's job one more schedule, creating the job if it is the first. */
  MethodFuture add(ScheduledMethod method, SeriesTasks.Wrapped task, Cadence cadence) {
    while (true) {
      WheelJob job = byMethod.computeIfAbsent(method, this::register);
      try {
        JobSchedule schedule = job.add(task, cadence);
        if (schedule != null) {
          return new MethodFuture(job, schedule);
        }
      } finally {
        job.leaveIfEmpty();
      }
    }
  }

  void remove(WheelJob job) {
    byName.remove(job.name(), job);
    if (job.method != null) {
      byMethod.remove(job.method, job);
    }
  }

  List<Job> list() {
    return byName.values().stream().filter(WheelJob::isListed).map(Job.class::cast).toList();
  }

  Optional<Job> find(String name) {
    return Optional.ofNullable(byName.get(name)).filter(WheelJob::isListed).map(Job.class::cast);
  }

  /** Ends every job. What becomes of the runs that are due is left to the executor's shutdown. */
  void shutDown() {
    byName.values().forEach(WheelJob::cancelAfterDueRuns);
  }

  /** A plain {@link PeriodicTrigger} is treated as the rate or delay that it states. */
  Cadence cadenceOf(Trigger trigger) {
    Assert.notNull(trigger, "Trigger must not be null");
    if (trigger instanceof PeriodicTrigger periodic
        && trigger.getClass() == PeriodicTrigger.class) {
      Duration initialDelay = periodic.getInitialDelayDuration();
      return new IntervalCadence(
          periodic.isFixedRate() ? IntervalCadence.Kind.RATE : IntervalCadence.Kind.DELAY,
          initialDelay == null ? 0 : NANOSECONDS.convert(initialDelay),
          periodic.getPeriodDuration(),
          host);
    }
    return new TriggerCadence(trigger, host.wallClock(), timetables);
  }

  /** The same method of further beans gets "#2", "#3" and so on after its name. */
  private WheelJob register(ScheduledMethod method) {
    JobSettings settings = JobSettings.of(method, placeholders);
    String name = settings.name();
    WheelJob job = new WheelJob(settings, method, this);
    WheelJob namesake = byName.putIfAbsent(name, job);
    if (namesake != null
        && !name.equals(method.name())
        && (namesake.method == null || !namesake.method.method().equals(method.method()))) {
      throw new IllegalStateException(
          "Invalid @JobOptions on %s: the name '%s' is taken by %s"
              .formatted(
                  method.name(),
                  name,
                  namesake.method == null ? "a job made at run time" : namesake.method.name()));
    }
    while (namesake != null) {
      int number = lastNumbers.merge(name, 2, (last, unused) -> last + 1);
      job = new WheelJob(settings.withName(name + "#" + number), method, this);
      namesake = byName.putIfAbsent(job.name(), job);
    }
    return job;
  }
}

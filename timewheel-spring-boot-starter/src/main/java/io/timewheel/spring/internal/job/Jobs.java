package io.timewheel.spring.internal.job;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.spring.Job;
import io.timewheel.spring.internal.bridge.ScheduledMethod;
import io.timewheel.spring.internal.bridge.Timetables;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;
import org.springframework.util.StringValueResolver;

/** The jobs of one scheduler, by name. */
public final class Jobs {
  final JobHost host;

  /** The names of the jobs that are running, cancelled ones included. */
  final Set<String> runningNames = ConcurrentHashMap.newKeySet();

  private final Timetables timetables;
  private final ConcurrentMap<String, WheelJob> byName = new ConcurrentSkipListMap<>();
  private final Map<ScheduledMethod, WheelJob> byMethod = new ConcurrentHashMap<>();

  /** The last number given to tell apart the beans of one class, by the method's plain name. */
  private final Map<String, Integer> lastNumbers = new ConcurrentHashMap<>();

  private volatile StringValueResolver placeholders = text -> text;

  /** The application's methods, until their options have been checked. */
  private volatile Supplier<List<ScheduledMethod>> unchecked = List::of;

  Jobs(JobHost host, Timetables timetables) {
    this.host = host;
    this.timetables = timetables;
  }

  public void setPlaceholders(StringValueResolver placeholders) {
    this.placeholders = placeholders;
  }

  public void setDeclaredMethods(Supplier<List<ScheduledMethod>> methods) {
    unchecked = methods;
  }

  /** Creates a job, or replaces its task and trigger. */
  public Job put(String name, Runnable task, Trigger trigger) {
    JobSettings settings = JobSettings.named(name);
    ScheduleRule rule = ruleOf(trigger);
    Runnable wrapped = host.executors().tracing.wrapTriggered(task);
    while (true) {
      WheelJob job = byName.computeIfAbsent(name, unused -> new WheelJob(settings, null, this));
      try {
        if (job.replace(wrapped, rule)) {
          return job;
        }
      } finally {
        job.unregisterIfEmpty();
      }
    }
  }

  /** Gives a method's job one more schedule, creating the job if it is the first. */
  MethodFuture add(ScheduledMethod method, Runnable task, ScheduleRule rule) {
    // All at once, so that no job runs in an application that a bad option is about to stop.
    unchecked.get().forEach(declared -> JobSettings.of(declared, placeholders));
    unchecked = List::of;
    while (true) {
      WheelJob job = byMethod.computeIfAbsent(method, this::register);
      try {
        JobSchedule schedule = job.add(task, rule);
        if (schedule != null) {
          return new MethodFuture(job, schedule);
        }
      } finally {
        job.unregisterIfEmpty();
      }
    }
  }

  void remove(WheelJob job) {
    byName.remove(job.name(), job);
    if (job.method != null) {
      byMethod.remove(job.method, job);
    }
  }

  public List<Job> list() {
    return byName.values().stream().filter(WheelJob::isListed).map(Job.class::cast).toList();
  }

  public Optional<Job> find(String name) {
    return Optional.ofNullable(byName.get(name)).filter(WheelJob::isListed).map(Job.class::cast);
  }

  /** Ends every job. What becomes of the runs that are due is left to the executor's shutdown. */
  public void shutDown() {
    byName.values().forEach(WheelJob::cancelAfterDueRuns);
  }

  /** A plain {@link PeriodicTrigger} is treated as the rate or delay that it states. */
  ScheduleRule ruleOf(Trigger trigger) {
    Assert.notNull(trigger, "Trigger must not be null");
    if (trigger instanceof PeriodicTrigger periodic
        && trigger.getClass() == PeriodicTrigger.class) {
      Duration initialDelay = periodic.getInitialDelayDuration();
      return new IntervalRule(
          periodic.isFixedRate() ? IntervalRule.Kind.RATE : IntervalRule.Kind.DELAY,
          initialDelay == null ? 0 : NANOSECONDS.convert(initialDelay),
          periodic.getPeriodDuration(),
          host);
    }
    return new TriggerRule(trigger, null, host.wallClock(), timetables);
  }

  /** A cron trigger does not tell its zone, so that is looked for in the method's annotations. */
  ScheduleRule ruleOf(Trigger trigger, ScheduledMethod method) {
    if (trigger instanceof CronTrigger cron) {
      for (String text : method.zones()) {
        String zone = placeholders.resolveStringValue(text);
        if (StringUtils.hasText(zone)
            && cron.equals(new CronTrigger(cron.getExpression(), TimeZone.getTimeZone(zone)))) {
          return new TriggerRule(trigger, zone, host.wallClock(), timetables);
        }
      }
    }
    return ruleOf(trigger);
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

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
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;
import org.springframework.util.StringValueResolver;

/** The jobs of one scheduler, by name. */
public final class Jobs {
  final JobHost host;

  /** The names of the jobs that have been cancelled during a run, until that run ends. */
  final Set<String> cancelledButRunning = ConcurrentHashMap.newKeySet();

  private final Timetables timetables;
  private final ConcurrentMap<String, WheelJob> byName = new ConcurrentSkipListMap<>();
  private final Map<ScheduledMethod, WheelJob> byMethod = new ConcurrentHashMap<>();

  /** The last number given to tell apart the beans of one class, by the method's plain name. */
  private final Map<String, Integer> lastNumbers = new ConcurrentHashMap<>();

  private final EndedJobs ended = new EndedJobs();
  private volatile StringValueResolver placeholders = text -> text;
  private volatile @Nullable ScopedBeans scopedBeans;

  Jobs(JobHost host, Timetables timetables) {
    this.host = host;
    this.timetables = timetables;
  }

  public void setPlaceholders(StringValueResolver placeholders) {
    this.placeholders = placeholders;
  }

  public void setScopedBeans(@Nullable ScopedBeans scopedBeans) {
    this.scopedBeans = scopedBeans;
  }

  /** Creates a job, or replaces its task and trigger. */
  public Job put(String name, Runnable task, Trigger trigger) {
    JobSettings settings = JobSettings.named(name);
    ScheduleRule rule = ruleOf(trigger);
    Runnable wrapped = host.executors().tracing.wrapTriggered(task);
    while (true) {
      WheelJob job =
          byName.computeIfAbsent(name, unused -> new WheelJob(settings, null, false, this));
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
    if (method.options() != null) {
      AppliedOptions.add(method.task(), method.method());
    }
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

  /** Frees a job's name. If it is a method's, its successor will start paused or not as given. */
  void remove(WheelJob job, boolean paused) {
    if (byName.remove(job.name(), job) && job.origin != null) {
      ended.add(job.origin, paused);
      byMethod.remove(job.origin.method(), job);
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

  /**
   * The same method of further beans gets "#2", "#3" and so on after its name. A bean that is
   * created again gets the number and the pause of the one before.
   */
  private WheelJob register(ScheduledMethod method) {
    JobSettings settings = JobSettings.of(method, placeholders);
    String name = settings.name();
    requireNotTaken(name, method);
    String beanName = scopedBeans == null ? "" : scopedBeans.nameOf(method.bean());
    Map.Entry<Integer, Boolean> earlier = ended.take(method, beanName);
    boolean paused = earlier != null && earlier.getValue();
    int number = earlier == null ? 1 : earlier.getKey();
    while (true) {
      WheelJob job =
          new WheelJob(
              number == 1 ? settings : settings.withName(name + "#" + number),
              new MethodOrigin(method, beanName, number),
              paused,
              this);
      if (byName.putIfAbsent(job.name(), job) == null) {
        return job;
      }
      number = lastNumbers.merge(name, 2, (last, unused) -> last + 1);
    }
  }

  /** A name from {@code @JobOptions} may be shared only with the same method of another bean. */
  private void requireNotTaken(String name, ScheduledMethod method) {
    WheelJob holder = byName.get(name);
    if (holder == null || name.equals(method.name())) {
      return;
    }
    ScheduledMethod other = holder.origin == null ? null : holder.origin.method();
    if (other == null || !other.method().equals(method.method())) {
      throw new IllegalStateException(
          "Invalid @JobOptions on %s: the name '%s' is taken by %s"
              .formatted(
                  method.name(), name, other == null ? "a job made at run time" : other.name()));
    }
  }
}

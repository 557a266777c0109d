package io.timewheel.spring.durable.internal.observe;

import io.timewheel.spring.durable.internal.model.FigureRows;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Joins the fresh figures and the last census, which may be older or missing. */
public final class DurableFigures {
  private final Activity activity;
  private final @Nullable Census census;

  DurableFigures(Activity activity, @Nullable Census census) {
    this.activity = activity;
    this.census = census;
  }

  /** When the fresh figures were read, by the clock of the durable timers. */
  public Instant time() {
    return activity.time();
  }

  /** The {@code DurableScheduled} jobs of all instances, by name. */
  public Map<String, JobFigures> jobs() {
    return activity.jobs();
  }

  /** Null while there is no census. */
  public FigureRows.@Nullable RunCounts runsOf(String job) {
    return census == null ? null : census.runsOfJobs().getOrDefault(job, FigureRows.RunCounts.NONE);
  }

  /** The names that the totals cover: all but the jobs that this instance does not have. */
  public List<NameFigures> counted() {
    return names(
        name -> !isOnlyAJob(name) || activityOf(name).handling() != Activity.Handling.NONE);
  }

  /** The names that are not just jobs. */
  public List<NameFigures> timers() {
    return names(name -> !isOnlyAJob(name));
  }

  /** The pending timers of the {@link #counted} names. Null while there is no census. */
  public @Nullable Long pending() {
    return census == null
        ? null
        : counted().stream().mapToLong(name -> storedOf(name.name()).pending()).sum();
  }

  /** The problem of the job of this name, or else of its timers. */
  public @Nullable DurableProblem problemOf(String name) {
    JobFigures job = jobs().get(name);
    return job != null && isOnlyAJob(name) ? job.problem() : name(name).problem();
  }

  /**
   * Whether the last attempt of a job, or of a timer of a name, failed. A stuck one can be failing
   * too. Null if only a census could tell.
   */
  public @Nullable Boolean isFailing(String name) {
    JobFigures job = jobs().get(name);
    if (job != null && isOnlyAJob(name)) {
      return job.problem() != DurableProblem.UNDECLARED && job.timer().lastError() != null;
    }
    if (activityOf(name).parked() > 0) {
      return true;
    }
    return census == null ? null : Boolean.valueOf(storedOf(name).retrying() > 0);
  }

  /** One name, with counts of zero if nothing is known of it. */
  public NameFigures name(String name) {
    Activity.OfName now = activityOf(name);
    FigureRows.Stored stored = storedOf(name);
    FigureRows.Claimed claim = now.claim();
    boolean failing = now.parked() > 0 || stored.retrying() > 0;
    Instant nextAttempt = now.paused() ? null : stored.nextAttempt();
    return new NameFigures(
        name,
        now.paused(),
        DurableProblem.of(now, failing),
        census == null ? null : stored.pending(),
        census == null ? null : stored.waiting(),
        census == null ? null : stored.retrying(),
        now.running(),
        now.overdue(),
        now.parked(),
        claim == null ? null : claim.since(),
        claim == null ? null : claim.instance(),
        failing ? ErrorClass.of(stored.lastError()) : null,
        nextAttempt == null || nextAttempt.isAfter(time()) ? nextAttempt : time());
  }

  private List<NameFigures> names(Predicate<String> wanted) {
    return activity.names().keySet().stream().filter(wanted).map(this::name).toList();
  }

  /** Other timers can have a job's name, as when its method has become a handler. */
  private boolean isOnlyAJob(String name) {
    Activity.OfName now = activityOf(name);
    JobFigures job = jobs().get(name);
    return job != null
        && now.handling() != Activity.Handling.HANDLER
        && storedOf(name).pending() <= 1
        && now.parked() == (job.state() == JobFigures.State.PARKED ? 1 : 0);
  }

  private Activity.OfName activityOf(String name) {
    return activity.names().getOrDefault(name, Activity.OfName.IDLE);
  }

  private FigureRows.Stored storedOf(String name) {
    return census == null
        ? FigureRows.Stored.NONE
        : census.timers().getOrDefault(name, FigureRows.Stored.NONE);
  }
}

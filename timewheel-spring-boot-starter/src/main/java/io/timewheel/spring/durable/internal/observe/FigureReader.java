package io.timewheel.spring.durable.internal.observe;

import static java.util.Objects.requireNonNullElse;

import io.timewheel.spring.durable.DurableRun;
import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.internal.handler.DurableSettings;
import io.timewheel.spring.durable.internal.handler.Handlers;
import io.timewheel.spring.durable.internal.model.FigureRows;
import io.timewheel.spring.durable.internal.model.NameState;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerState;
import io.timewheel.spring.durable.internal.model.TimerStore;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the figures from the database, and decides what is stuck, overdue or undeclared. */
public final class FigureReader {
  private static final int RECENT_RUNS = 20;

  /** These two are as for a job in memory. */
  private static final Duration GRACE = Duration.ofSeconds(5);

  private static final Duration NEVER_STUCK_WITHIN = Duration.ofSeconds(10);

  /** Longer, since by default the history does not show how long their successes take. */
  private static final Duration ONE_OFF_NEVER_STUCK_WITHIN = Duration.ofMinutes(1);

  private final TimerStore store;
  private final Handlers handlers;
  private final DurableSettings settings;
  private final InstantSource clock;
  private final Duration undeclaredAfter;

  /** A job is undeclared when no instance has confirmed it for {@code undeclaredAfter}. */
  public FigureReader(
      TimerStore store,
      Handlers handlers,
      DurableSettings settings,
      InstantSource clock,
      Duration undeclaredAfter) {
    this.store = store;
    this.handlers = handlers;
    this.settings = settings;
    this.clock = clock;
    this.undeclaredAfter = undeclaredAfter;
  }

  /** One job, or null if none of that name is stored. */
  public @Nullable JobFigures job(String name) {
    return store.read(rows -> activity(rows, Set.of())).jobs().get(name);
  }

  /**
   * Deletes a job unless a live instance declares it, and returns whether it did. An instance that
   * starts marks the name before it stores the job, so with the lock taken first none is missed.
   */
  public boolean removeIfUndeclared(String name) {
    TimerId id = TimerId.of(name, DurableScheduled.KEY);
    return store.write(
        rows -> {
          TimerState timer = rows.claims().lock(Set.of(id)).get(id);
          return timer != null
              && isUndeclared(name, timer, rows.names().of(name), clock.instant())
              && rows.timers().cancel(id, holder -> false);
        },
        () -> {});
  }

  Census census() {
    return store.read(rows -> new Census(rows.figures().stored(), rows.figures().runsOfJobs()));
  }

  /** Only a census finds a name whose timers all wait, and that has no handler here. */
  Activity activity(Set<String> storedNames) {
    return store.read(rows -> activity(rows, storedNames));
  }

  private Activity activity(Rows rows, Set<String> storedNames) {
    Instant now = clock.instant();
    Map<String, NameState> states = rows.names().all();
    Map<String, TimerState> declared = rows.timers().declared();
    Map<String, Long> parked = rows.figures().parked();
    Map<String, List<FigureRows.Claimed>> claims =
        rows.figures().claimed().stream().collect(Collectors.groupingBy(FigureRows.Claimed::name));

    Map<String, NameState> known = new TreeMap<>(states);
    known.values().removeIf(state -> !state.paused());
    Stream.of(storedNames, handlers.names(), declared.keySet(), parked.keySet(), claims.keySet())
        .flatMap(Set::stream)
        .forEach(name -> known.put(name, states.getOrDefault(name, NameState.PLAIN)));
    Map<String, Long> overdue = overdue(rows, known, now);

    Map<String, Activity.OfName> names = new TreeMap<>();
    Map<String, JobFigures> jobs = new TreeMap<>();
    known.forEach(
        (name, state) -> {
          List<FigureRows.Claimed> own = claims.getOrDefault(name, List.of());
          List<FigureRows.Claimed> stuck = stuck(rows, name, own, now);
          var ofName =
              new Activity.OfName(
                  handling(name),
                  state.paused(),
                  own.stream().mapToLong(FigureRows.Claimed::count).sum(),
                  overdue.getOrDefault(name, 0L),
                  parked.getOrDefault(name, 0L),
                  oldest(stuck.isEmpty() ? own : stuck),
                  !stuck.isEmpty());
          names.put(name, ofName);
          TimerState timer = declared.get(name);
          if (timer != null) {
            DurableProblem problem =
                isUndeclared(name, timer, state, now)
                    ? DurableProblem.UNDECLARED
                    : DurableProblem.of(ofName, timer.lastError() != null);
            List<DurableRun> runs = rows.runs().latest(name, DurableScheduled.KEY, RECENT_RUNS);
            jobs.put(name, new JobFigures(name, now, timer, state.paused(), problem, runs));
          }
        });
    return new Activity(now, jobs, names);
  }

  /** What came due during a pause has its grace from the end of the pause. */
  private static Map<String, Long> overdue(Rows rows, Map<String, NameState> names, Instant now) {
    Instant dueBy = now.minus(GRACE);
    List<String> expected =
        names.entrySet().stream()
            .filter(name -> !name.getValue().paused() && !name.getValue().missed(dueBy, now))
            .map(Map.Entry::getKey)
            .toList();
    return rows.figures().dueBy(dueBy, expected);
  }

  private List<FigureRows.Claimed> stuck(
      Rows rows, String name, List<FigureRows.Claimed> claims, Instant now) {
    Duration timeout = settings.policyOf(name).timeout();
    if (timeout != null) {
      return olderThan(claims, claim -> timeout, now);
    }
    List<FigureRows.Claimed> slow =
        olderThan(
            claims,
            claim -> claim.recurring() ? NEVER_STUCK_WITHIN : ONE_OFF_NEVER_STUCK_WITHIN,
            now);
    if (slow.isEmpty()) {
      return slow;
    }
    Duration twiceTheLongest = rows.figures().longestSuccess(name).multipliedBy(2);
    return olderThan(slow, claim -> twiceTheLongest, now);
  }

  private static List<FigureRows.Claimed> olderThan(
      List<FigureRows.Claimed> claims, Function<FigureRows.Claimed, Duration> limit, Instant now) {
    return claims.stream()
        .filter(
            claim -> claim.since() != null && claim.since().plus(limit.apply(claim)).isBefore(now))
        .toList();
  }

  private static FigureRows.@Nullable Claimed oldest(List<FigureRows.Claimed> claims) {
    return claims.stream()
        .min(Comparator.comparing(claim -> requireNonNullElse(claim.since(), Instant.MAX)))
        .orElse(null);
  }

  private boolean isUndeclared(String name, TimerState timer, NameState state, Instant now) {
    return !handlers.declares(name)
        && timer.holder() == null
        && !state.seenSince(now.minus(undeclaredAfter));
  }

  private Activity.Handling handling(String name) {
    if (handlers.declares(name)) {
      return Activity.Handling.JOB;
    }
    return handlers.names().contains(name) ? Activity.Handling.HANDLER : Activity.Handling.NONE;
  }
}

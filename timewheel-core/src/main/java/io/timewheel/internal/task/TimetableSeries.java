package io.timewheel.internal.task;

import io.timewheel.internal.stripe.EngineClock;
import io.timewheel.internal.worker.Runner;
import java.time.Clock;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A series at the times of a timetable, each turned into a delay when it is given.
 *
 * <p>As with Spring's triggers, each run counts as a delayed task of its own: it is decorated
 * afresh, a shutdown treats it as one, and {@code get} waits for it alone.
 */
public class TimetableSeries extends Series {
  /** Gives the time of the run after the one that has just finished, or null to end the series. */
  public interface NextTime {
    @Nullable Instant next(Instant scheduled, Instant started, Instant finished);
  }

  private static final long MIN_RETRY_NANOS = 1_000_000;

  final Clock clock;
  private final NextTime timetable;

  /** When the pending or current run is due. */
  volatile Instant time;

  /** When the current run began. Null between runs. */
  private @Nullable Instant started;

  /** Set while {@link #time} is one that the series has yet to run for. */
  private boolean timeIsAhead = true;

  public TimetableSeries(
      TaskContext context,
      Runnable task,
      long firstNanos,
      NextTime timetable,
      Clock clock,
      Instant first) {
    super(context, task, firstNanos);
    this.timetable = timetable;
    this.clock = clock;
    this.time = first;
  }

  /** Arms the first run, whose deadline was worked out from these two readings. */
  public void start(Instant wall, long nowNanos) {
    var unused = start(nowNanos);
  }

  /** Whether the run may begin, now that its deadline has come and the clock shows this. */
  boolean mayBeginAt(Instant wall) {
    return true;
  }

  /** Waits for {@link #time}, given two readings of the same moment. */
  void armFor(Runner runner, Instant wall, long nowNanos, long delayNanos) {
    rearm(runner, EngineClock.after(nowNanos, delayNanos), nowNanos);
  }

  @Override
  final @Nullable Object call(Object task, Runner runner) throws Exception {
    Instant wall = clock.instant();
    if (!mayBeginAt(wall)) {
      return null;
    }
    started = wall;
    timeIsAhead = false;
    return super.call(task, runner);
  }

  @Override
  final void armNext(Runner runner, LastRun lastRun) {
    // The wall clock is read first, so that the error in the delay is never on the early side.
    Instant wall = clock.instant();
    long nowNanos = context.engine().clock().nowNanos();
    if (!timeIsAhead || lastRun == LastRun.NOT_STARTED) {
      Instant next = isDone() ? null : timetable.next(time, started != null ? started : wall, wall);
      if (next == null) {
        succeed(null);
        return;
      }
      decorate();
      time = next;
      started = null;
      timeIsAhead = true;
      if (mayRearm()) {
        releaseWaiters();
      }
    }
    long delayNanos = Instants.nanosBetween(wall, time);
    armFor(
        runner,
        wall,
        nowNanos,
        lastRun == LastRun.RAN ? delayNanos : Math.max(MIN_RETRY_NANOS, delayNanos));
  }

  @Override
  protected final boolean mayRearm() {
    return !context.shutdown().hasBegun();
  }
}

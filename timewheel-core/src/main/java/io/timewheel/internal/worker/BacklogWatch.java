package io.timewheel.internal.worker;

import static io.timewheel.internal.wheel.Geometry.NEVER;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.internal.stripe.Entry;
import io.timewheel.internal.stripe.Stripes;
import java.time.Duration;
import java.util.List;

/** Notices when due tasks have been stuck behind busy workers. Used only by the driver. */
final class BacklogWatch {
  /**
   * How long the driver leaves a deadline to busy workers before it looks for itself. It then moves
   * what has come due out of the wheel, where it would count as pending, and checks for a backlog.
   */
  static final long GRACE_NANOS = SECONDS.toNanos(1);

  private static final long PATIENCE_NANOS = SECONDS.toNanos(5);
  private static final long QUIET_NANOS = MINUTES.toNanos(1);
  private static final int MAX_NAMES = 10;

  private final Engine engine;
  private final Stripes stripes;

  private long checkedNanos;
  private long quietUntilNanos;

  BacklogWatch(Engine engine) {
    this.engine = engine;
    this.stripes = engine.stripes();
  }

  /** Called in each round in which every worker is busy. */
  void check(long nowNanos) {
    if (nowNanos - checkedNanos < GRACE_NANOS) {
      return;
    }
    checkedNanos = nowNanos;
    stripes.expireUpTo(nowNanos);
    long oldestNanos = stripes.firstDueNanos();
    if (nowNanos - oldestNanos < PATIENCE_NANOS
        || nowNanos < quietUntilNanos
        || engine.config().hooks().isPaused()) {
      return;
    }
    long waiting = stripes.stats().waiting();
    List<String> running =
        engine.runners().entries().stream().limit(MAX_NAMES).map(Entry::name).toList();
    if (waiting > 0 && !running.isEmpty()) {
      quietUntilNanos = nowNanos + QUIET_NANOS;
      engine.config().hooks().backlog(waiting, Duration.ofNanos(nowNanos - oldestNanos), running);
    }
  }

  /** When to {@link #check} next, if every worker stays busy. */
  long nextCheckNanos() {
    long firstNanos = Math.min(stripes.earliestNanos(), NEVER - GRACE_NANOS);
    return Math.max(firstNanos, checkedNanos) + GRACE_NANOS;
  }
}

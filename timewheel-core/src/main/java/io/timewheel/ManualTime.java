package io.timewheel;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.internal.wheel.Geometry;
import io.timewheel.internal.worker.Dispatcher;
import io.timewheel.internal.worker.Engine;
import io.timewheel.internal.worker.ManualDispatcher;
import java.lang.reflect.UndeclaredThrowableException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Time that moves only when a test says so. Give it to {@link WheelTimer.Builder#timeSource}: the
 * timer then starts no thread, and {@link #advance} runs its tasks on the calling thread. Several
 * timers may share one. Thread-safe.
 *
 * <pre>{@code
 * ManualTime time = new ManualTime();
 * WheelTimer timer = WheelTimer.builder().timeSource(time).build();
 * timer.schedule(() -> System.out.println(time.clock().instant()), Duration.ofDays(1));
 * time.advance(Duration.ofDays(1));
 * }</pre>
 */
public final class ManualTime implements TimeSource {
  private static final int MAX_SUPPRESSED = 10;

  private final List<ManualDispatcher> timers = new CopyOnWriteArrayList<>();
  private final List<Runnable> beforeEachAdvance = new CopyOnWriteArrayList<>();
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
  private final ReentrantLock advancing = new ReentrantLock();
  private final AtomicLong nanos = new AtomicLong();
  private final AtomicReference<Instant> wallOrigin;
  private final Clock clock;

  /** Starts at midnight on 1 January 2000, in UTC. */
  public ManualTime() {
    this(Instant.parse("2000-01-01T00:00:00Z"), ZoneOffset.UTC);
  }

  /** Starts at the given instant, with a {@link #clock} in the given zone. */
  public ManualTime(Instant start, ZoneId zone) {
    this.wallOrigin = new AtomicReference<>(requireNonNull(start, "start"));
    this.clock = new ManualClock(requireNonNull(zone, "zone"));
  }

  @Override
  public long nanoTime() {
    return nanos.get();
  }

  /** The wall clock that goes with this time. */
  public Clock clock() {
    return clock;
  }

  /**
   * Moves time forward and runs everything that comes due, in deadline order, including tasks that
   * those tasks schedule. Each task sees its exact due time, whatever the tick. A duration of zero
   * runs what is due now.
   *
   * <p>If tasks throw, time still moves all the way. The first failure is then thrown from here, a
   * checked one inside an {@link UndeclaredThrowableException}, even if a handler has dealt with
   * it.
   */
  public void advance(Duration duration) {
    if (advancing.isHeldByCurrentThread()) {
      throw new IllegalStateException("A task cannot advance time; it can call stall(Duration)");
    }
    advancing.lock();
    try {
      long target = after(duration);
      beforeEachAdvance.forEach(Runnable::run);
      timers.forEach(ManualDispatcher::ringAlarms);
      runUntil(target);
      nanos.accumulateAndGet(target, Math::max);
      timers.forEach(ManualDispatcher::cascade);
    } finally {
      advancing.unlock();
    }
    throwFailures();
  }

  /**
   * Runs {@code step} at the start of each {@link #advance}, before time moves. It lets something
   * that keeps its deadlines elsewhere, such as in a database, schedule them.
   */
  public void beforeEachAdvance(Runnable step) {
    beforeEachAdvance.add(requireNonNull(step, "step"));
  }

  /**
   * Moves time forward and runs nothing, as in a long pause or a slow task. Overdue tasks run at
   * the next {@link #advance}.
   */
  public void stall(Duration duration) {
    nanos.accumulateAndGet(after(duration), Math::max);
  }

  /** Sets the wall clock forward or back, as an administrator might. No time passes. */
  public void stepWallClock(Duration step) {
    wallOrigin.updateAndGet(origin -> origin.plus(step));
  }

  Dispatcher newDispatcher(Engine engine) {
    return new ManualDispatcher(engine, new Stepper());
  }

  private void runUntil(long target) {
    while (true) {
      ManualDispatcher first = null;
      long firstAt = target + 1;
      for (ManualDispatcher timer : timers) {
        long at = timer.earliestNanos();
        if (at < firstAt) {
          first = timer;
          firstAt = at;
        }
      }
      if (first == null) {
        return;
      }
      nanos.accumulateAndGet(firstAt, Math::max);
      first.runNext(firstAt);
    }
  }

  private long after(Duration duration) {
    if (duration.isNegative()) {
      throw new IllegalArgumentException("Time cannot move back, but the duration is " + duration);
    }
    long target = Geometry.saturatedAdd(nanos.get(), NANOSECONDS.convert(duration));
    if (target == Geometry.NEVER) {
      throw new IllegalArgumentException(
          "Time ends after 292 years, but " + duration + " passes that");
    }
    return target;
  }

  private void throwFailures() {
    Throwable first = failures.poll();
    if (first == null) {
      return;
    }
    for (Throwable later = failures.poll(); later != null; later = failures.poll()) {
      if (later != first) {
        first.addSuppressed(later);
      }
    }
    if (first instanceof Error error) {
      throw error;
    }
    throw first instanceof RuntimeException e ? e : new UndeclaredThrowableException(first);
  }

  private final class Stepper implements ManualDispatcher.Owner {
    @Override
    public long nanoTime() {
      return nanos.get();
    }

    @Override
    public void attach(ManualDispatcher timer) {
      timers.add(timer);
    }

    @Override
    public void detach(ManualDispatcher timer) {
      timers.remove(timer);
    }

    @Override
    public void onTaskFailed(Throwable failure) {
      if (failures.size() <= MAX_SUPPRESSED) {
        failures.add(failure);
      }
    }
  }

  private final class ManualClock extends Clock {
    private final ZoneId zone;

    ManualClock(ZoneId zone) {
      this.zone = zone;
    }

    @Override
    public ZoneId getZone() {
      return zone;
    }

    @Override
    public Clock withZone(ZoneId other) {
      return new ManualClock(other);
    }

    @Override
    public Instant instant() {
      return requireNonNull(wallOrigin.get()).plusNanos(nanos.get());
    }
  }
}

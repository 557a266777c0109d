package io.timewheel.bench;

import io.timewheel.TimeSource;
import io.timewheel.WheelTimer;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;

/** How late a 1 ms probe gets while one crowded far slot is cascaded. */
final class Cascade implements Subject.Task {
  private static final long MILLI = 1_000_000;
  private static final long SECOND = 1000 * MILLI;

  private final Subject timer;
  private final long end;
  private final CountDownLatch finished = new CountDownLatch(1);
  private long due;
  private long pausedMillis;
  private long worst;
  private long worstUnpaused;

  private Cascade(Subject timer, long end) {
    this.timer = timer;
    this.end = end;
  }

  static void measure(String subject, int count) throws InterruptedException {
    Cascade probe = subject.equals("Kafka") ? kafka(count) : wheel(subject, count);
    long paused = Machine.collectorPauseMillis();
    probe.finished.await();
    Scenario.figure("max late without pauses, ms", probe.worstUnpaused / 1e6);
    Scenario.figure("max late, ms", probe.worst / 1e6);
    Scenario.figure("collector pauses, ms", (double) (Machine.collectorPauseMillis() - paused));
  }

  /**
   * Fills a slot that is far off while the clock stands still, then starts the clock 4 s before the
   * slot opens. That leaves the driver no more time than it would have given itself. The probe runs
   * on a worker.
   */
  private static Cascade wheel(String variant, int count) {
    long tick = variant.endsWith("100 us") ? MILLI / 10 : MILLI;
    AtomicReference<TimeSource> time = new AtomicReference<>(() -> 0);
    Subject timer =
        new Subject.Wheel(
            WheelTimer.builder()
                .tick(Duration.ofNanos(tick))
                .timeSource(() -> time.get().nanoTime())
                .build());
    boolean small = variant.contains("far1");
    long opens = (variant.contains("overflow") ? 1L << 32 : small ? 60L << 8 : 4L << 14) * tick;
    long first = opens + (small ? 10 : 2000) * tick;
    int filed = variant.contains("empty") ? 0 : count;
    Object[] handles = fill(timer, filed, () -> first, (small ? 50 : 14_000) * tick);
    if (variant.contains("postponed")) {
      SplittableRandom random = new SplittableRandom(2);
      for (Object handle : handles) {
        timer.postpone(handle, NOTHING, opens + Operations.backgroundDelay(random));
      }
    }
    System.gc();
    long lead = Math.min(opens, 4 * SECOND);
    long origin = System.nanoTime() - (opens - lead);
    time.set(() -> System.nanoTime() - origin);
    // The probe ends before the first of the timers that were not postponed is due.
    return new Cascade(timer, origin + opens + Math.min(SECOND, 1500 * tick)).arm();
  }

  /** Kafka's fourth level has slots of 8 s, aligned to the system's monotonic clock. */
  private static Cascade kafka(int count) {
    Subject timer = Subject.named("Kafka");
    long opens = (System.nanoTime() / (8 * SECOND) + 3) * 8 * SECOND;
    fill(timer, count, () -> opens + 3 * SECOND - System.nanoTime(), 4 * SECOND);
    System.gc();
    return new Cascade(timer, opens + 2 * SECOND).arm();
  }

  private static Object[] fill(Subject timer, int count, LongSupplier firstDelay, long spread) {
    SplittableRandom random = new SplittableRandom(1);
    Object[] handles = new Object[count];
    Arrays.setAll(
        handles, i -> timer.schedule(NOTHING, firstDelay.getAsLong() + random.nextLong(spread)));
    return handles;
  }

  @Override
  public void run() {
    long now = System.nanoTime();
    worst = Math.max(worst, now - due);
    worstUnpaused =
        Math.max(
            worstUnpaused, now - due - (Machine.collectorPauseMillis() - pausedMillis) * MILLI);
    if (now < end) {
      arm();
    } else {
      finished.countDown();
    }
  }

  private Cascade arm() {
    pausedMillis = Machine.collectorPauseMillis();
    due = System.nanoTime() + MILLI;
    timer.schedule(this, MILLI);
    return this;
  }
}

package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Churn and postponing, among timers that are due 1 to 31 minutes out. */
@State(Scope.Benchmark)
public class Operations {
  static final int WINDOW = 4096;
  static final long LATEST = MINUTES.toNanos(31);
  private static final long TIMEOUT = SECONDS.toNanos(30);

  @Param("WheelTimer")
  public String subject;

  @Param("1000000")
  public int pending;

  private Subject timer;
  private Object[] handles;

  /** The timeouts that one producer has in flight. */
  @State(Scope.Thread)
  public static class Producer {
    final Object[] inFlight = new Object[WINDOW];
    final SplittableRandom random = new SplittableRandom(2);
    int next;
  }

  static long backgroundDelay(SplittableRandom random) {
    return random.nextLong(MINUTES.toNanos(1), LATEST);
  }

  static void fill(Subject timer, Object[] handles) {
    SplittableRandom random = new SplittableRandom(1);
    Arrays.setAll(handles, i -> timer.schedule(Subject.Task.NOTHING, backgroundDelay(random)));
  }

  @Setup
  public void open() {
    timer = Subject.named(subject);
    handles = new Object[pending];
    fill(timer, handles);
    System.gc();
  }

  @TearDown
  public void close() throws Exception {
    timer.close();
  }

  @Benchmark
  public void churn(Producer producer) {
    int index = producer.next++ & (WINDOW - 1);
    Object old = producer.inFlight[index];
    producer.inFlight[index] = timer.schedule(Subject.Task.NOTHING, TIMEOUT);
    if (old != null) {
      timer.cancel(old);
    }
  }

  @Benchmark
  public void postpone(Producer producer) {
    int index = producer.random.nextInt(pending);
    Object handle = handles[index];
    Object moved = timer.postpone(handle, Subject.Task.NOTHING, LATEST);
    if (moved != handle) {
      handles[index] = moved;
    }
  }
}

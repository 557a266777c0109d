package io.timewheel.bench;

import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Heap, tree, skip list and wheels, with timers spread over the next 60,000 ticks. */
@State(Scope.Thread)
public class Structures {
  private static final int HORIZON = 60_000;

  @Param("TimingWheel")
  public String subject;

  @Param("1000000")
  public int pending;

  private final SplittableRandom random = new SplittableRandom(1);
  private Structure timers;
  private long operations;

  @Setup
  public void open() {
    timers = Structure.named(subject);
    for (int i = 0; i < pending; i++) {
      timers.add(1 + random.nextInt(HORIZON), -1);
    }
    System.gc();
  }

  /** Adds a timer at a random tick and cancels the one added 4,096 operations earlier. */
  @Benchmark
  public void cancel() {
    int slot = (int) operations & (Operations.WINDOW - 1);
    if (operations++ >= Operations.WINDOW) {
      timers.cancel(slot);
    }
    timers.add(1 + random.nextInt(HORIZON), slot);
  }

  /** Takes the earliest timer and adds one at a random later tick. */
  @Benchmark
  public void expire() {
    timers.add(timers.expireNext() + 1 + random.nextInt(HORIZON), -1);
  }
}

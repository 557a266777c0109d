package io.timewheel;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** A hundred million mixed operations from eight threads, on real threads and the real clock. */
@EnabledIfSystemProperty(named = "soak", matches = "true")
class Soak {
  private static final int THREADS = 8;
  private static final int ROUNDS = 10;
  private static final int OPERATIONS = 100_000_000 / THREADS / ROUNDS;
  private static final long MAX_BACKLOG = 200_000;

  private final WheelTimer timer = WheelTimer.builder().workers(2).build();
  private final WheelScheduledExecutor executor = WheelTimer.builder().workers(2).buildExecutor();

  /** Shared, so that threads cancel and reset each other's timers. */
  private final AtomicReferenceArray<Probe> recent = new AtomicReferenceArray<>(4096);

  private final LongAdder created = new LongAdder();
  private final LongAdder fired = new LongAdder();
  private final LongAdder cancelled = new LongAdder();
  private final LongAdder early = new LongAdder();
  private final LongAdder twice = new LongAdder();

  private final class Probe implements Runnable {
    final AtomicInteger outcomes = new AtomicInteger();
    long notBefore;
    Timeout timeout;
    Future<?> future;

    @Override
    public synchronized void run() {
      early.add(System.nanoTime() - notBefore < 0 ? 1 : 0);
      end(fired);
    }

    /** The monitor orders the bookkeeping only: the timer fires without it. */
    synchronized void reset(long delay) {
      long deadline = System.nanoTime() + delay;
      if (timeout != null && timeout.reset(delay, NANOSECONDS)) {
        notBefore = deadline;
      }
    }

    void cancel() {
      if (timeout != null) {
        if (timeout.cancel()) {
          end(cancelled);
        }
      } else if (future.cancel(false) && outcomes.compareAndSet(0, 1)) {
        cancelled.increment();
      }
    }

    /** A future can be cancelled once it is running, so it may rightly have both outcomes. */
    private void end(LongAdder outcome) {
      if (outcomes.getAndIncrement() == 0) {
        outcome.increment();
      } else if (future == null || !future.isCancelled() || outcomes.get() > 2) {
        twice.increment();
      }
    }
  }

  @Test
  void everyTimerFiresOnceOrIsCancelled() throws Exception {
    List<Long> heaps = new ArrayList<>();
    ExecutorService producers = Executors.newFixedThreadPool(THREADS);
    try (timer;
        executor) {
      for (int round = 0; round < ROUNDS; round++) {
        List<Future<?>> work =
            IntStream.range(round * THREADS, (round + 1) * THREADS)
                .<Future<?>>mapToObj(seed -> producers.submit(() -> produce(seed)))
                .toList();
        for (Future<?> producer : work) {
          producer.get();
        }
        await().atMost(Duration.ofMinutes(1)).until(() -> outstanding() == 0);
        System.gc();
        heaps.add(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
      }
      for (WheelSnapshot end : List.of(timer.snapshot(), executor.snapshot())) {
        assertThat(end.pending() + end.waiting() + end.totals().failed()).isZero();
        assertThat(end.totals().scheduled())
            .isEqualTo(end.totals().fired() + end.totals().cancelled());
      }
    } finally {
      producers.shutdownNow();
    }
    System.out.printf(
        "%s timers, %s fired, %s cancelled; heap after each round %s%n",
        created, fired, cancelled, heaps);
    assertThat(early.sum()).isZero();
    assertThat(twice.sum()).isZero();
    assertThat(Collections.max(heaps) - heaps.get(0)).isLessThan(2 << 20);
  }

  private long outstanding() {
    return created.sum() - fired.sum() - cancelled.sum();
  }

  private void produce(int seed) {
    SplittableRandom random = new SplittableRandom(seed);
    for (int i = 0; i < OPERATIONS; i++) {
      int index = random.nextInt(recent.length());
      long delay = random.nextInt(16) == 0 ? 0 : random.nextLong(1L << random.nextInt(16, 31));
      Probe probe = recent.get(index);
      int kind = random.nextInt(4);
      if (kind < 2 || probe == null) {
        recent.set(index, schedule(delay, random.nextInt(4) == 0));
      } else if (kind == 2) {
        probe.reset(delay);
      } else {
        probe.cancel();
      }
      while (i % 1024 == 0 && outstanding() > MAX_BACKLOG) {
        LockSupport.parkNanos(1_000_000);
      }
    }
  }

  private Probe schedule(long delay, boolean asFuture) {
    Probe probe = new Probe();
    probe.notBefore = System.nanoTime() + delay;
    created.increment();
    if (asFuture) {
      probe.future = executor.schedule(probe, delay, NANOSECONDS);
    } else {
      probe.timeout = timer.schedule(probe, delay, NANOSECONDS);
    }
    return probe;
  }
}

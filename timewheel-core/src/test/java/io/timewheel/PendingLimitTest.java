package io.timewheel;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PendingLimitTest {
  private final ManualTime time = new ManualTime();

  private WheelScheduledExecutor limitedTo(long limit) {
    return WheelTimer.builder().timeSource(time).maxPending(limit).buildExecutor();
  }

  private static int fill(WheelScheduledExecutor executor) {
    int accepted = 0;
    try {
      while (true) {
        executor.schedule(() -> {}, 1, HOURS);
        accepted++;
      }
    } catch (RejectedExecutionException full) {
      return accepted;
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 1000, 54_321})
  void isExactForOneThread(int limit) {
    var executor = limitedTo(limit);
    assertThat(fill(executor)).isEqualTo(limit);
    time.advance(Duration.ofHours(1));
    assertThat(executor.snapshot().totals())
        .isEqualTo(new WheelSnapshot.Totals(limit, limit, 0, 1, 0));
    assertThat(fill(executor)).isEqualTo(limit);
  }

  @Test
  void defaultsToOneTimerForEachHundredBytesOfHeap() {
    assertThat(WheelTimer.builder().buildExecutor().getMaxPending())
        .isEqualTo(Runtime.getRuntime().maxMemory() / 100);
  }

  @Test
  void overshootsByAtMostOnePercentAndOneForEachStripe() throws Exception {
    var executor = limitedTo(100_000);
    ExecutorService producers = Executors.newFixedThreadPool(8);
    producers.invokeAll(Collections.<Callable<Integer>>nCopies(8, () -> fill(executor)));
    producers.shutdown();
    assertThat(executor.snapshot().pending())
        .isBetween(100_000L, 101_000L + WheelTimer.builder().stripes);
  }

  @Test
  void countsWaitingTasksAndFreesCancelledOnes() {
    var executor = limitedTo(2);
    Future<?> waiting = executor.submit(() -> {});
    assertThat(fill(executor)).isOne();
    assertThatThrownBy(() -> executor.execute(() -> {})).hasMessageContaining("limit of 2");
    waiting.cancel(false);
    assertThat(fill(executor)).isOne();
  }

  @Test
  void neverRefusesARunningSeries() {
    var executor = limitedTo(2);
    AtomicInteger runs = new AtomicInteger();
    Runnable greedy =
        () -> {
          runs.incrementAndGet();
          fill(executor);
        };
    executor.scheduleAtFixedRate(greedy, 1, 1, SECONDS);
    executor.schedule(greedy, new Every(time.clock(), Duration.ofSeconds(1)), time.clock(), true);
    time.advance(Duration.ofSeconds(10));
    assertThat(runs).hasValue(20);
  }

  @Test
  void cancelledWaitingTasksDoNotPileUp() {
    var executor = limitedTo(10);
    Future<?> first = executor.submit(() -> {});
    first.cancel(false);
    var gone = new WeakReference<>(first);
    first = null;
    IntStream.range(0, 20_000).forEach(i -> executor.submit(() -> {}).cancel(false));
    Future<String> live = executor.submit(() -> "kept");
    await()
        .until(
            () -> {
              System.gc();
              return gone.refersTo(null);
            });
    time.advance(Duration.ZERO);
    assertThat(live).succeedsWithin(Duration.ZERO).isEqualTo("kept");
  }
}

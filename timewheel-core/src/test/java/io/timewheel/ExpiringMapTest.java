package io.timewheel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ExpiringMapTest {
  private static final Duration SECOND = Duration.ofSeconds(1);

  private final ManualTime time = new ManualTime();
  private final WheelTimer timer = WheelTimer.builder().timeSource(time).maxPending(2).build();
  private final List<String> expired = new ArrayList<>();
  private final ExpiringMap<String, Integer> map =
      timer.expiringMap("carts", (key, value) -> expired.add(key + "=" + value));

  @Test
  void theHandlerGetsTheLastValueAtTheLastDeadline() {
    assertThat(map.put("a", 1, SECOND)).isNull();
    assertThat(map.put("a", 2, SECOND.multipliedBy(2))).isEqualTo(1);
    time.advance(SECOND);
    assertThat(map.get("a")).isEqualTo(2);
    assertThat(map.touch("a", SECOND.multipliedBy(5))).isTrue();
    assertThat(map.remaining("a")).contains(SECOND.multipliedBy(5));
    time.advance(SECOND.multipliedBy(4));
    assertThat(expired).isEmpty();

    time.advance(SECOND);
    assertThat(expired).containsExactly("a=2");
    assertThat(map.get("a")).isNull();
    assertThat(map.touch("a", SECOND)).isFalse();
    assertThat(map.size()).isZero();
  }

  @Test
  void aRemovedValueNeverExpires() {
    map.put("a", 1, SECOND);
    assertThat(map.remove("a")).isEqualTo(1);
    assertThat(map.remove("a")).isNull();
    time.advance(SECOND);
    assertThat(expired).isEmpty();
    assertThat(map.size() + timer.snapshot().waiting()).isZero();
  }

  @Test
  void putIfAbsentLeavesAValueAndItsDeadline() {
    assertThat(map.putIfAbsent("a", 1, SECOND)).isNull();
    assertThat(map.putIfAbsent("a", 2, Duration.ofHours(1))).isOne();
    time.stall(SECOND);
    assertThat(map.putIfAbsent("a", 3, SECOND)).isNull();

    time.advance(SECOND);
    assertThat(expired).containsExactly("a=1", "a=3");
  }

  @Test
  void getAndTouchReadsAndPostpones() {
    assertThat(map.getAndTouch("a", SECOND)).isNull();
    map.put("a", 1, SECOND);

    assertThat(map.getAndTouch("a", Duration.ofHours(1))).isOne();
    assertThat(map.remaining("a")).contains(Duration.ofHours(1));
  }

  @Test
  void computeAddsChangesAndRemoves() {
    assertThat(map.compute("a", ExpiringMapTest::increment, SECOND)).isOne();
    assertThat(map.compute("a", ExpiringMapTest::increment, Duration.ofHours(1))).isEqualTo(2);
    assertThatThrownBy(() -> map.compute("a", (key, count) -> Integer.parseInt(key), SECOND))
        .isInstanceOf(NumberFormatException.class);
    assertThat(map.get("a")).isEqualTo(2);
    assertThat(map.remaining("a")).contains(Duration.ofHours(1));

    assertThat(map.compute("a", (key, count) -> null, SECOND)).isNull();
    assertThat(map.compute("b", (key, count) -> null, SECOND)).isNull();
    time.advance(Duration.ofDays(1));
    assertThat(expired).isEmpty();
  }

  @Test
  void aValueThatComputeHasSeenDoesNotAlsoExpire() {
    try (WheelTimer real = WheelTimer.builder().timeSource(() -> time.nanoTime()).build()) {
      Queue<Integer> gone = new ConcurrentLinkedQueue<>();
      ExpiringMap<String, Integer> slow = real.expiringMap("slow", (key, value) -> gone.add(value));
      slow.put("a", 1, Duration.ofMillis(1));

      slow.compute(
          "a",
          (key, count) -> {
            time.stall(SECOND);
            await().until(() -> real.snapshot().totals().fired() == 1);
            return count + 1;
          },
          Duration.ofMillis(5));

      await().until(() -> !gone.isEmpty());
      assertThat(gone).containsExactly(2);
    }
  }

  @Test
  void computeLosesNoUpdateBetweenThreads() {
    Runnable count =
        () ->
            IntStream.range(0, 20_000)
                .forEach(i -> map.compute("a", ExpiringMapTest::increment, SECOND));
    var other = CompletableFuture.runAsync(count);
    count.run();
    other.join();

    assertThat(map.get("a")).isEqualTo(40_000);
  }

  @Test
  void forEachShowsTheLiveEntries() {
    map.put("overdue", 1, SECOND);
    map.put("live", 2, Duration.ofHours(1));
    time.stall(SECOND);
    List<String> shown = new ArrayList<>();

    map.forEach((key, value) -> shown.add(key + "=" + value + "=" + map.remove(key)));

    assertThat(shown).containsExactly("live=2=2");
  }

  private static Integer increment(String key, Integer count) {
    return count == null ? 1 : count + 1;
  }

  @Test
  void aRefusedPutLeavesNothing() {
    map.put("a", 1, SECOND);
    map.put("b", 2, SECOND);
    assertThatThrownBy(() -> map.put("c", 3, SECOND))
        .isInstanceOf(RejectedExecutionException.class);
    assertThatNullPointerException()
        .isThrownBy(() -> map.put("a", null, SECOND))
        .withMessage("value");
    assertThat(map.get("c")).isNull();
    assertThat(map.size()).isEqualTo(2);
    time.advance(SECOND);
    assertThat(expired).containsExactly("a=1", "b=2");
  }

  @Test
  void onRealThreadsEveryValueLeavesExactlyOnce() throws Exception {
    int each = 50_000;
    var exits = new AtomicIntegerArray(2 * each);
    try (WheelTimer real = WheelTimer.builder().tick(WheelTimer.MIN_TICK).workers(2).build()) {
      ExpiringMap<Integer, Integer> busy =
          real.expiringMap("busy", (key, value) -> exits.incrementAndGet(value));
      IntConsumer producer =
          first -> {
            var random = new SplittableRandom(first);
            for (int value = first; value < first + each; value++) {
              int key = random.nextInt(64);
              Duration delay = Duration.ofNanos(random.nextInt(4) * 20_000L);
              Stream.of(busy.put(key, value, delay), busy.remove(random.nextInt(256)))
                  .filter(Objects::nonNull)
                  .forEach(exits::incrementAndGet);
              busy.touch(random.nextInt(64), delay);
            }
          };
      var other = CompletableFuture.runAsync(() -> producer.accept(each));
      producer.accept(0);
      other.get();
      await().until(() -> real.snapshot().pending() + real.snapshot().waiting() == 0);
    }
    assertThat(IntStream.range(0, exits.length()).map(exits::get).distinct()).containsExactly(1);
  }
}

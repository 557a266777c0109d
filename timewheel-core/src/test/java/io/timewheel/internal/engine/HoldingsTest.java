package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.KeyEntry.Condition.ALWAYS;
import static io.timewheel.internal.engine.ModelHeap.MAX;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.internal.wheel.Wheel;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What 5,000 keys are thought to hold as they are replaced, with real weighing on a model heap. */
class HoldingsTest {
  private static final long TICK = 1_000_000;
  private static final long DEADLINE = HOURS.toNanos(1000);
  private static final int KEYS = 5000;
  private static final ByteBuffer DATA = ByteBuffer.allocate(1 << 20).asReadOnlyBuffer();

  private final ModelHeap heap = new ModelHeap();
  private final Stripe stripe = stripe(heap);
  private final Queue<Key> keys = new ArrayDeque<>();
  private int refused;

  HoldingsTest() {
    for (int i = 0; i < KEYS; i++) {
      add(data(100), 100, key -> {});
    }
  }

  @ParameterizedTest
  @CsvSource({"1000, 1000", "20000, 64"})
  void theRunsOfASeriesAreNotTakenForNewTimers(int runs, int bytesEach) {
    while (heap.live < MAX / 100 * 98) {
      heap.allocate(MAX / 100, 0);
      runSeries(runs);
      replace(data(bytesEach), bytesEach, key -> {});
    }

    assertThat(refused).isZero();
    assertThat(heap.fullCollections).isZero();
  }

  @Test
  void norDoTheyHideALaterFlood() {
    for (int i = 0; i < 2000; i++) {
      heap.allocate(0, MAX / 100);
      runSeries(1000);
      add(data(1000), 1000, key -> {});
    }

    assertThatAFloodIsRefused(key -> {});
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aKeyStillCountsWithAnotherLargeValue(boolean aroundTheOldOne) {
    assertThatAFloodIsRefused(
        key -> key.set(aroundTheOldOne ? List.of(key.value()) : data(50_000), 50_000));
  }

  @Test
  void andWhenItIsOnlyPostponed() {
    assertThatAFloodIsRefused(key -> key.touch(ALWAYS, null, 2 * DEADLINE, heap.nanos));
  }

  @Test
  void butNotWithASmallOne() {
    while (heap.live < MAX / 100 * 98) {
      heap.allocate(30_000, 0);
      replace(data(50_000), 50_000, key -> key.set(data(100), 100));
    }

    assertThat(refused).isZero();
  }

  @ParameterizedTest
  @CsvSource({"16, 1048576, 85", "16, 1048576, 90", "64, 65536, 85", "256, 32768, 70"})
  void shardsThatWereThereBeforeDoNotCount(int count, int bytesEach, int percent) {
    List<Object> shards = Stream.generate(() -> data(bytesEach)).limit(count).toList();
    var random = new SplittableRandom(1);
    heap.allocate(MAX / 100 * percent - heap.live, 0);

    while (heap.live < MAX / 100 * 98) {
      heap.allocate(MAX / 4000, 0);
      replace(shards.get(random.nextInt(count)), 0, key -> {});
    }

    assertThat(refused).isZero();
  }

  @Test
  void butAPileOfRetriesDoesThoughEachIsSetBeforeTheLastIsCancelled() {
    keys.forEach(Key::remove);
    keys.clear();

    while (refused == 0) {
      heap.allocate(300_000, 0);
      add(new byte[300_000], 0, key -> {});
      for (int again = 0; again < 10 && refused == 0; again++) {
        add(keys.element().value(), 0, key -> keys.remove().remove());
      }
    }

    assertThat(heap.live).isGreaterThan(MAX / 100 * 90);
  }

  private void assertThatAFloodIsRefused(Consumer<Key> update) {
    for (int i = 0; i < 3 * KEYS; i++) {
      replace(data(50_000), 50_000, update);
    }
    assertThat(refused).isGreaterThan(KEYS / 10);
    assertThat(heap.live).isLessThan(MAX / 100 * 98);
  }

  /** Weighs as much as an array of this size, and takes no memory. */
  private static Object data(int bytes) {
    return DATA.slice(0, bytes);
  }

  private void replace(Object value, long ownBytes, Consumer<Key> update) {
    Key oldest = keys.remove();
    oldest.remove();
    oldest.account(0);
    add(value, ownBytes, update);
  }

  private void add(Object value, long ownBytes, Consumer<Key> update) {
    heap.nanos += 2 * TICK;
    Key key = new Key();
    keys.add(key);
    if (key.set(value, ownBytes)) {
      update.accept(key);
    } else {
      key.account(0);
      refused++;
    }
  }

  /** A series enters the wheel for each run, and takes no credit. */
  private void runSeries(int runs) {
    Key series = new Key();
    for (int i = 0; i < runs; i++) {
      stripe.placeLocked(series, DEADLINE, heap.nanos);
      stripe.fireByHandLocked(series);
    }
  }

  private static Stripe stripe(Heap heap) {
    var stripes = new Stripe[1];
    var shared =
        new Stripe.Shared(
            new EngineClock(() -> 0, TICK),
            new Lifecycle(),
            new PendingLimit(PendingLimit.BY_HEAP, stripes, heap),
            new Congestion(),
            new Unheard(),
            new Bounds(1),
            new Bounds(1),
            new Bounds(1));
    stripes[0] = new Stripe(shared, 0, new Wheel(0, TICK, 1, 2));
    return stripes[0];
  }

  private static final class Unheard implements Wakeups {
    @Override
    public void filed(long deadlineNanos) {}

    @Override
    public void due(long nowNanos) {}

    @Override
    public void cascadeFrom(long nanos) {}

    @Override
    public void departed() {}
  }

  private final class Key extends KeyEntry<String, Object> {
    private long ownBytes;

    Key() {
      super(HoldingsTest.this.stripe, "key");
    }

    /** Returns false if it is refused. */
    boolean set(Object value, long bytes) {
      account(bytes);
      // When credit lapses depends on this JVM's heap, so here it has always lapsed.
      while (touch(ALWAYS, value, DEADLINE, DEADLINE - TICK) == Outcome.OVER_LIMIT) {
        if (!drawCredit(value, heap.nanos, false)) {
          return false;
        }
      }
      return true;
    }

    void account(long bytes) {
      heap.allocate(bytes - ownBytes, ownBytes);
      ownBytes = bytes;
    }

    @Override
    public String name() {
      return "key";
    }

    @Override
    protected void forget(String key) {}

    @Override
    protected void expired(String key, Object value) {}
  }
}

package io.timewheel.internal.engine;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The guard against a model of a heap whose young generation is a third of it. */
class HeapGuardTest {
  private static final long MAX = 128L << 20;

  private final Model heap = new Model();
  private final HeapGuard guard = new HeapGuard(heap);
  private long pending;

  private static final class Model implements Heap {
    long live;
    long garbage;
    long afterCollection;
    long nanos;
    int fullCollections;
    boolean ignoresRequests;

    void allocate(long liveBytes, long garbageBytes) {
      live += liveBytes;
      garbage += garbageBytes;
      if (usedBytes() - afterCollection > MAX / 3 || usedBytes() > MAX) {
        garbage = 0;
        afterCollection = live;
      }
      assertThat(live).as("out of memory").isLessThan(MAX);
    }

    @Override
    public long maxBytes() {
      return MAX;
    }

    @Override
    public long usedBytes() {
      return live + garbage;
    }

    @Override
    public long bytesAfterCollection() {
      return afterCollection;
    }

    @Override
    public boolean collect() {
      if (ignoresRequests) {
        return false;
      }
      fullCollections++;
      garbage = 0;
      afterCollection = live;
      return true;
    }

    @Override
    public long nanoTime() {
      return nanos;
    }
  }

  /** Adds timers until there are so many, or they are refused. Returns whether all were taken. */
  private boolean addUpTo(long count, long bytesEach) {
    while (pending < count) {
      long credit = Math.min(Math.min(1024, count - pending), (guard.room(pending) + 7) / 8);
      if (credit == 0) {
        return false;
      }
      heap.allocate(credit * bytesEach, credit * 24);
      pending += credit;
    }
    return true;
  }

  @ParameterizedTest
  @ValueSource(longs = {37, 200, 5_000, 100_000})
  void aFloodIsRefusedLateButInTime(long bytesEach) {
    assertThat(addUpTo(Long.MAX_VALUE, bytesEach)).isFalse();
    assertThat(heap.live).isBetween(MAX / 100 * 92, MAX / 100 * 98);
    assertThat(heap.fullCollections).isBetween(1, 6);
  }

  @Test
  void aRefusedFloodDoesNotKeepTheCollectorBusy() {
    addUpTo(Long.MAX_VALUE, 200);
    int collections = heap.fullCollections;
    for (int i = 0; i < 10_000; i++) {
      addUpTo(Long.MAX_VALUE, 200);
    }
    assertThat(heap.fullCollections).isEqualTo(collections);
  }

  @Test
  void timersAreAcceptedAgainOnceSomeHaveGone() {
    addUpTo(Long.MAX_VALUE, 200);
    long most = pending;
    pending /= 2;
    heap.garbage += heap.live / 2;
    heap.live /= 2;
    assertThat(addUpTo(most / 10 * 9, 200)).isTrue();
  }

  @Test
  void aHeapFullOfOtherThingsRefusesFewTimersNever() {
    heap.allocate(MAX / 100 * 99, 0);
    assertThat(addUpTo(HeapGuard.FEW, 100)).isTrue();
    assertThat(heap.fullCollections).isZero();
  }

  @Test
  void aHeapFullOfOtherThingsStillTakesThousandsThatFit() {
    heap.allocate(MAX / 100 * 95, 0);
    assertThat(addUpTo(15_000, 100)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(longs = {16_000, 256_000})
  void aFloodOfLargeTasksAfterSmallOnesIsRefusedInTime(long bytesEach) {
    assertThat(addUpTo(100_000, 50)).isTrue();
    assertThat(addUpTo(Long.MAX_VALUE, bytesEach)).isFalse();
  }

  @Test
  void aCacheThatFillsTheHeapBesideASteadyNumberOfTimersRefusesNone() {
    assertThat(addUpTo(20_000, 100)).isTrue();
    for (int minute = 0; minute < 5; minute++) {
      heap.nanos += SECONDS.toNanos(61);
      heap.allocate(minute == 2 ? MAX / 100 * 97 : 0, 0);
      assertThat(addUpTo(pending + 100, 100)).isTrue();
    }
    assertThat(heap.fullCollections).isZero();
  }

  @Test
  void aFloodThatHasBeenRefusedStaysRefused() {
    assertThat(addUpTo(Long.MAX_VALUE, 20_000)).isFalse();
    for (int minute = 0; minute < 5; minute++) {
      heap.nanos += SECONDS.toNanos(61);
      assertThat(addUpTo(pending + 100, 20_000)).isFalse();
    }
  }

  @Test
  void withoutAFullCollectionOnlyVeryManyTimersAreRefused() {
    heap.ignoresRequests = true;
    assertThat(addUpTo(2000, 100)).isTrue();
    heap.garbage = MAX / 100 * 95;
    heap.afterCollection = heap.garbage;
    assertThat(addUpTo(20_000, 100)).isTrue();
    assertThat(addUpTo(Long.MAX_VALUE, 100)).isFalse();
  }

  @Test
  void garbageRefusesNothing() {
    heap.garbage = MAX / 100 * 99;
    heap.afterCollection = heap.garbage;
    assertThat(addUpTo(500_000, 100)).isTrue();
  }
}

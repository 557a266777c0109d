package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.ModelHeap.MAX;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Timers that only replace one another must cost the application next to nothing. */
class SteadyHeapTest extends GuardedModel {
  @ParameterizedTest
  @ValueSource(longs = {100, 2_000_000})
  void aQueueOfCallersWhoseTimersComeAndGoDoesNotKeepTheCollectorBusy(long each) {
    tasksShowTheirSize = true;
    queue(32);
    assertThat(addUpTo(45, 2_000_000)).isTrue();
    for (int round = 0; round < 1000; round++) {
      assertThat(addUpTo(46, each)).isTrue();
      pending--;
      heap.live -= each;
    }
    assertThat(heap.fullCollections).isLessThan(5);
  }

  @Test
  void norDoesGarbageInTheOldGenerationBesideASteadyNumber() {
    tasksShowTheirSize = true;
    assertThat(addUpTo(50, 2_000_000)).isTrue();
    for (int round = 0; round < 1000; round++) {
      // G1 puts large arrays there at once.
      heap.garbage = MAX - heap.live - 4_000_000;
      heap.afterCollection = heap.usedBytes();
      assertThat(credit(2_000_000)).isPositive();
    }
    assertThat(heap.fullCollections).isLessThan(5);
    assertThat(addUpTo(Long.MAX_VALUE, 2_000_000)).isFalse();
  }

  @Test
  void norInAHeapTooFullForACushion() {
    tasksShowTheirSize = true;
    floodAndLetAHundredGo();
    int collections = heap.fullCollections;
    for (int round = 0; round < 1000; round++) {
      heap.nanos += 5_000_000;
      heap.garbage = MAX - heap.live - 1_000_000 - round;
      heap.afterCollection = heap.usedBytes();
      assertThat(credit(32_000)).isPositive();
    }
    assertThat(heap.fullCollections - collections).as("in five seconds").isLessThan(8);
    assertThat(addUpTo(Long.MAX_VALUE, 32_000)).isFalse();
  }

  @Test
  void unlessLargeTasksMayBeReplacingSmallOnesOneForOne() {
    tasksShowTheirSize = true;
    addUpTo(900, 100);
    floodAndLetAHundredGo();
    for (int round = 0; round < 3; round++) {
      heap.garbage = MAX - heap.live - 1_000_000 - round;
      heap.afterCollection = heap.usedBytes();
      assertThat(credit(32_000)).isPositive();
    }
    do {
      fire(1);
      heap.afterCollection = heap.usedBytes();
    } while (addUpTo(pending + 1, 32_000));
    assertThat(heap.live).isLessThan(MAX / 100 * 98);
  }

  @Test
  void butAFloodThatTakesThePlaceOfSmallTimersJustAfterIsRefused() {
    tasksShowTheirSize = true;
    addUpTo(900, 100);
    floodAndLetAHundredGo();
    heap.garbage = MAX - heap.live - 1_000_000;
    assertThat(credit(32_000)).isPositive();

    fire(900);
    assertThat(addUpTo(Long.MAX_VALUE, 32_000)).isFalse();
  }

  @Test
  void noCollectionIsAskedForWhileThoseOfTheJvmKeepLeavingTheSame() {
    tasksShowTheirSize = true;
    assertThat(addUpTo(MAX / 100 * 80 / 500_000, 500_000)).isTrue();
    replaceAll(500_000);
    int collections = heap.fullCollections;

    for (int round = 0; round < 1000; round++) {
      heap.nanos += 5_000_000;
      assertThat(replace(1, 500_000, 500_000)).isTrue();
    }

    assertThat(heap.fullCollections).isEqualTo(collections);
  }

  @ParameterizedTest
  @CsvSource({"89, 200000", "90, 60000", "70, 200000"})
  void aFloodOfHiddenDataThatFollowsASteadyNumberIsRefused(int percent, long each) {
    assertThat(addUpTo(MAX / 100 * percent / 8000, 8000)).isTrue();
    replaceAll(8000);
    assertThat(addUpTo(Long.MAX_VALUE, each)).isFalse();
  }

  @Test
  void soIsASlowOneThoughCollectionsKeepLeavingMuchTheSame() {
    assertThat(addUpTo(MAX / 100 * 88 / 2000, 2000)).isTrue();
    replaceAll(2000);

    while (addUpTo(pending + 1, 100_000) && replace(100, 2000, 2000)) {
      heap.nanos += 100_000_000;
    }

    assertThat(heap.live).isBetween(MAX / 100 * 95, MAX / 100 * 99);
  }

  @Test
  void creditIsNotReusedUnseenInAHeapThatTimersHaveHalfFilled() {
    assertThat(addUpTo(2000, 8000)).isTrue();
    assertThat(replace(2, 96_000, 96_000)).isTrue();
    assertThat(guard.refundsCancelledTimer(pending)).isTrue();

    assertThat(addUpTo(12_000, 8000)).isTrue();
    assertThat(guard.refundsCancelledTimer(pending)).isTrue();

    assertThat(replace(2, 96_000, 96_000)).isTrue();
    assertThat(guard.refundsCancelledTimer(pending)).isFalse();
  }

  private void replaceAll(long bytesEach) {
    assertThat(replace(pending, bytesEach, bytesEach)).isTrue();
  }

  private void floodAndLetAHundredGo() {
    assertThat(addUpTo(Long.MAX_VALUE, 32_000)).isFalse();
    pending -= 100;
    heap.live -= 100 * 32_000;
    heap.nanos += MINUTES.toNanos(1);
  }
}

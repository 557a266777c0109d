package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.ModelHeap.MAX;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Queue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A steady number of timers is blamed for the heap only if what they hold has risen with it. */
class ReplacementsTest extends GuardedModel {
  ReplacementsTest() {
    tasksShowTheirSize = true;
  }

  @ParameterizedTest
  @CsvSource({
    "20000, 100, 10000",
    "10000, 8000, 96000",
    "10000, 8000, 14000",
    "400, 100000, 500000",
    "60, 100, 3000000"
  })
  void largerTasksInThePlaceOfSmallerOnesAreRefusedLateButInTime(
      long count, long bytesBefore, long bytesAfter) {
    assertThat(addUpTo(count, bytesBefore)).isTrue();
    assertThat(replace(count, bytesBefore, bytesBefore)).isTrue();

    assertThat(replace(count, bytesBefore, bytesAfter)).isFalse();

    assertThat(heap.live + 3 * bytesAfter).isGreaterThan(MAX / 100 * 90);
  }

  @ParameterizedTest
  @CsvSource({"5000, 0, 50000", "5000, 80, 25000", "60, 0, 2500000"})
  void andGoOnBeingRefusedIfTheCallerCarriesOn(int count, long otherPercent, long bytesAfter) {
    assertThat(addUpTo(count, 100)).isTrue();
    heap.allocate(MAX / 100 * otherPercent, 0);
    Queue<Long> sizes = new ArrayDeque<>(Collections.nCopies(count, 100L));
    int refused = 0;

    for (int i = 0; i < 5 * count; i++) {
      // Zero marks a place whose timer was refused.
      long before = sizes.remove();
      boolean taken =
          before == 0 ? addUpTo(pending + 1, bytesAfter) : replace(1, before, bytesAfter);
      sizes.add(taken ? bytesAfter : 0);
      refused += taken ? 0 : 1;
    }

    assertThat(refused).isGreaterThan(count / 10);
    assertThat(heap.live).isLessThan(MAX / 100 * 98);
  }

  @Test
  void soAreTheyInAHeapThatOtherThingsHaveNearlyFilled() {
    assertThat(addUpTo(5000, 100)).isTrue();
    heap.allocate(MAX / 100 * 85, 0);

    assertThat(replace(5000, 100, 50_000)).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"60, 100", "60, 300000", "5000, 100", "5000, 5000"})
  void tasksOfOneSizeAreNotRefusedWhenACacheFillsTheHeap(long count, long bytesEach) {
    assertThat(addUpTo(count, bytesEach)).isTrue();

    while (heap.live < MAX / 100 * 98) {
      heap.allocate(MAX / 200, 0);
      assertThat(replace(count / 4, bytesEach, bytesEach)).isTrue();
    }

    assertThat(heap.fullCollections).isZero();
  }

  @Test
  void norIfTheyAreReplacedJustOnceMeanwhile() {
    assertThat(addUpTo(5000, 8000)).isTrue();

    for (int step = 0; step < 1000; step++) {
      heap.allocate(MAX / 1000 * 68 / 100, 0);
      assertThat(replace(5, 8000, 8000)).isTrue();
    }

    assertThat(heap.fullCollections).isZero();
  }

  @Test
  void norAreLargerOnesThatFit() {
    assertThat(addUpTo(1000, 100)).isTrue();
    assertThat(replace(1000, 100, 100_000)).isTrue();
    assertThat(replace(5000, 100_000, 100_000)).isTrue();
  }
}

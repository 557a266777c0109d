package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.ModelHeap.MAX;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HeapGuardTest extends GuardedModel {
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
    assertThat(addUpTo(1000, 100)).isTrue();
    assertThat(heap.fullCollections).isZero();
  }

  @ParameterizedTest
  @CsvSource({"0, 150000", "0, 1000000", "0, 3000000", "50, 100000", "50, 1000000", "75, 300000"})
  void aFloodOfTasksSoLargeThatHundredsFillTheHeapIsRefusedInTime(long otherPercent, long each) {
    tasksShowTheirSize = true;
    heap.allocate(MAX / 100 * otherPercent, 0);
    assertThat(addUpTo(Long.MAX_VALUE, each)).isFalse();
    assertThat(heap.live + 3 * each).isBetween(MAX / 100 * 94, MAX / 100 * 98);
  }

  @ParameterizedTest
  @CsvSource({"0, 150000", "0, 1000000", "0, 2000000", "50, 1000000", "80, 300000"})
  void soIsOneWhoseDataCannotBeRead(long otherPercent, long each) {
    heap.allocate(MAX / 100 * otherPercent, 0);
    assertThat(addUpTo(Long.MAX_VALUE, each)).isFalse();
    assertThat(heap.live).isBetween(MAX / 100 * 96, MAX / 100 * 99);
  }

  @Test
  void andGarbageOnTopOfItLetsNoMoreIn() {
    tasksShowTheirSize = true;
    heap.allocate(MAX / 100 * 77, 0);
    assertThat(addUpTo(Long.MAX_VALUE, 100_000)).isFalse();
    heap.garbage = MAX - heap.live;
    assertThat(credit(100)).isZero();
  }

  @ParameterizedTest
  @ValueSource(longs = {500, 5000})
  void soIsOneBelowAnEarlierPeakInAHeapThatIsHalfFull(long peak) {
    tasksShowTheirSize = true;
    lapseBytes = MAX / 10;
    heap.allocate(MAX / 2, 0);
    assertThat(addUpTo(peak, 100)).isTrue();
    fire(peak);
    assertThat(addUpTo(Long.MAX_VALUE, 300_000)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 20, 35, 49})
  void aHandfulOfJobsThatComeWhileACacheFillsTheHeapAreNotRefused(int jobs) {
    assertAcceptedInStepWithACache(jobs, 98);
    assertThat(addUpTo(jobs + 100, 100)).as("nor are those that come after them").isTrue();
    assertThat(heap.fullCollections + heap.softClearings).isZero();
  }

  @ParameterizedTest
  @CsvSource({"40, 0, 0", "200, 0, 0", "990, 0, 0", "40, 6, 600", "300, 6, 600", "300, 6, 8000"})
  void norAreSmallTasksThatComeInStepWithIt(int jobs, int services, long kilobytesEach) {
    tasksShowTheirSize = true;
    newServices = services;
    serviceBytes = kilobytesEach << 10;
    assertAcceptedInStepWithACache(jobs, 98);
    assertThat(heap.fullCollections + heap.softClearings + heap.padding).isZero();
  }

  private void assertAcceptedInStepWithACache(int jobs, int percentOfHeap) {
    for (int job = 1; job <= jobs; job++) {
      heap.allocate(MAX / 100 * percentOfHeap / jobs, 0);
      assertThat(addUpTo(job, 100)).isTrue();
    }
  }

  /** Up to there, they cannot be told from a flood. */
  @ParameterizedTest
  @ValueSource(ints = {40, 200, 990, 5000})
  void norAreThoseThatCannotBeReadUntilTheHeapIsAboutToRunOut(int jobs) {
    assertAcceptedInStepWithACache(jobs, 96);
    assertThat(heap.softClearings).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {1500, 20_000})
  void norAreThousandsThatAreSeenToBeLight(int jobs) {
    tasksShowTheirSize = true;
    for (int job = 1; job <= jobs; job++) {
      heap.nanos += 1_000_000;
      heap.allocate(MAX / 100 * 96 / jobs, 0);
      assertThat(addUpTo(job, 100)).isTrue();
    }
    assertThat(heap.fullCollections + heap.softClearings + heap.padding).isZero();
  }

  @Test
  void butAFloodOfHiddenDataThatFollowsThemIs() {
    tasksShowTheirSize = true;
    for (int job = 1; job <= 2000; job++) {
      heap.allocate(MAX / 100 * 70 / 2000, 0);
      assertThat(addUpTo(job, 100)).isTrue();
    }
    tasksShowTheirSize = false;
    assertThat(addUpTo(Long.MAX_VALUE, 50_000)).isFalse();
  }

  @Test
  void soIsOneThatIsMixedWithThem() {
    boolean accepted = true;
    while (accepted) {
      heap.nanos += 20_000_000;
      tasksShowTheirSize = true;
      accepted = addUpTo(pending + 19, 20);
      tasksShowTheirSize = false;
      accepted &= addUpTo(pending + 1, 100_000);
    }
    assertThat(heap.live).isBetween(MAX / 100 * 92, MAX / 100 * 98);
  }

  @ParameterizedTest
  @CsvSource({"1000000, 200, 30", "250000, 600, 50", "250000, 2000, 50"})
  void aFloodOfLargeTasksIsRefusedBesideTimeoutsThatSwingByMore(long each, int swing, int period) {
    tasksShowTheirSize = true;
    for (int large = 0; addUpTo(pending + 1, each); large++) {
      long wanted = large + 1 + (long) (swing * (1 - Math.cos(2 * Math.PI * large / period)) / 2);
      fire(Math.max(0, pending - wanted));
      addUpTo(wanted, 100);
    }
    assertThat(heap.live).isBetween(MAX / 100 * 80, MAX / 100 * 98);
  }

  @ParameterizedTest
  @CsvSource({"0, 8000000", "60, 3000000", "75, 2000000"})
  void aDozenTasksThatAreSeenToFillTheHeapAreRefusedToo(long otherPercent, long each) {
    tasksShowTheirSize = true;
    heap.allocate(MAX / 100 * otherPercent, 0);
    assertThat(addUpTo(Long.MAX_VALUE, each)).isFalse();
    assertThat(heap.live).isBetween(MAX / 100 * 80, MAX / 100 * 98);
  }

  @Test
  void largeTasksThatComeAndGoAreNotBlamedForACache() {
    tasksShowTheirSize = true;
    for (long peak = 20; heap.live < MAX / 100 * 95; peak++) {
      heap.allocate(MAX / 50, 0);
      assertThat(addUpTo(peak, 30_000)).isTrue();
      assertThat(credit(30_000)).isPositive();
      heap.live -= 30_000 * (pending - 5);
      heap.garbage += 30_000 * (pending - 5);
      pending = 5;
    }
  }

  @Test
  void norAreThoseWhoseGoingHasFreedNothing() {
    tasksShowTheirSize = true;
    assertThat(addUpTo(Long.MAX_VALUE, 400_000)).isFalse();
    long most = pending;
    heap.allocate(MAX / 40, 0);
    while (credit(400_000) == 0) {
      assertThat(--pending).isPositive(); // A cache holds their data too.
    }
    while (pending < most) {
      assertThat(credit(400_000)).isPositive();
      pending++;
      added++;
    }
  }

  @Test
  void aNumberThatSwingsInAFullHeapDoesNotKeepTheCollectorBusy() {
    tasksShowTheirSize = true;
    assertThat(addUpTo(Long.MAX_VALUE, 2_000_000)).isFalse();
    long most = pending;
    int collections = heap.fullCollections;
    for (int round = 0; round < 100; round++) {
      addUpTo(most + 10, 100);
      fire(pending - most);
      heap.live -= 10 * 2_000_000;
      heap.garbage += 10 * 2_000_000;
      pending -= 10;
      addUpTo(most, 2_000_000);
      most = pending;
    }
    assertThat(heap.fullCollections - collections).isLessThan(5);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 5, 97})
  void norAreHundredsThatComeBeforeOrAfterIt(int steps) {
    addUpTo(200, 100);
    for (int step = 0; step < steps; step++) {
      heap.allocate(MAX / 100 * 97 / steps, 0);
      credit(100);
    }
    assertThat(addUpTo(1000, 100)).isTrue();
    assertThat(heap.fullCollections + heap.softClearings).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 50, 300, 800})
  void norAreFewTimersThatComeAndGoAtRandomBesideIt(int mean) {
    var random = new SplittableRandom(mean);
    addUpTo(mean, 100);
    while (heap.live < MAX / 100 * 97) {
      heap.allocate(MAX / 20_000, MAX / 500);
      if (random.nextLong(mean + pending) < mean) {
        assertThat(addUpTo(pending + 1, 100)).isTrue();
      } else {
        fire(1);
      }
    }
    assertThat(heap.fullCollections + heap.softClearings).isZero();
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

  @ParameterizedTest
  @ValueSource(ints = {0, 4, 16})
  void andItIsLookedAtWhileTheTasksOfOtherCallersStillFit(int others) {
    tasksShowTheirSize = true;
    lapseBytes = MAX / 10;
    assertThat(addUpTo(20_000, 800)).isTrue();
    long each = 2_000_000;
    queue(others);
    while (heap.fullCollections == 0 && addUpTo(pending + 1, each)) {
      assertThat(heap.live + others * each).isLessThan(MAX / 100 * 95);
    }
    assertThat(addUpTo(Long.MAX_VALUE, each)).isFalse();
    assertThat(heap.live).isBetween(MAX / 100 * 88, MAX / 100 * 95);
    assertThat(heap.fullCollections).isLessThan(10);
  }

  @Test
  void moreRoomIsKeptIfLargeTasksComeFromSeveralThreads() {
    tasksShowTheirSize = true;
    assertThat(addUpTo(400, 250_000)).isTrue();
    CompletableFuture.runAsync(() -> addUpTo(Long.MAX_VALUE, 250_000)).join();
    assertThat(heap.live).isBetween(MAX / 100 * 90, MAX / 100 * 92);
  }

  @Test
  void butTheTasksOfThoseThatQueueMayUseThatRoom() {
    tasksShowTheirSize = true;
    long each = 500_000;
    assertThat(addUpTo(190, each)).isTrue();
    queue(32);
    heap.allocate(32 * each, 0);
    assertThat(CompletableFuture.supplyAsync(() -> addUpTo(MAX / 100 * 82 / each, each)).join())
        .isTrue();
    assertThat(addUpTo(Long.MAX_VALUE, each)).isFalse();
    assertThat(heap.live).isLessThan(MAX / 100 * 97);
  }

  @Test
  void unlessMostOfThemBringSmallOnes() {
    tasksShowTheirSize = true;
    assertThat(addUpTo(400, 250_000)).isTrue();
    queue(40);
    Runnable flood =
        () -> {
          while (addUpTo(pending + 1, 250_000) && addUpTo(pending + 3, 100)) {
            fire(3);
          }
        };
    CompletableFuture.runAsync(flood).join();
    assertThat(heap.live).isBetween(MAX / 100 * 90, MAX / 100 * 92);
  }

  @Test
  void callersThatHaveAllMadeTheirTasksDoNotMakeThemSeemSmall() {
    heap.allocate(MAX / 4, 0);
    for (int caller = 0; caller < 16; caller++) {
      assertThat(credit(MAX / 64)).isOne();
    }
  }

  @Test
  void norDoTheyWhenTheyComeOneAfterAnother() {
    heap.allocate(MAX / 2, 0);
    for (; pending < 32; pending++, added++) {
      assertThat(credit(MAX / 64)).isOne();
    }
  }

  @Test
  void norDoTheyOnceTheirTasksHaveBeenWeighed() {
    tasksShowTheirSize = true;
    heap.allocate(MAX / 2, 0);
    queue(16);
    for (; pending < 16; pending++, added++) {
      assertThat(credit(MAX / 32)).isOne();
    }
  }

  @Test
  void theTasksOfALoneCallerAreNotWeighedUntilTheirNumberRises() {
    heap.allocate(MAX / 100 * 60, 0);
    assertThat(guard.credit(10, 10, true)).isPositive();
  }

  @Test
  void aHeapThatShrinksFromLookToLookStillGivesCredit() {
    heap.garbage = MAX / 2;
    for (int look = 0; look < 100; look++) {
      heap.garbage -= 100_000;
      assertThat(guard.credit(10, look, false)).isPositive();
    }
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

  @ParameterizedTest
  @CsvSource({"94, 65000", "80, 210000", "67, 350000"})
  void aHeapThatHoldsLessThanItsMaximumIsFoundOut(long percent, long bytesEach) {
    heap.capacity = MAX / 100 * percent;
    assertThat(addUpTo(20_000, 50)).isTrue();
    assertThat(addUpTo(Long.MAX_VALUE, bytesEach)).isFalse();
    assertThat(heap.capacity - heap.live).isBetween(MAX / 100 * 2, MAX / 100 * 8);
  }

  @Test
  void paddingThatIsClearedForItsAgeDoesNotMakeItSeemSmaller() {
    heap.capacity = MAX / 100 * 70;
    addUpTo(2000, 50);
    assertThat(addUpTo(Long.MAX_VALUE, 300_000)).isFalse();
    heap.capacity = MAX / 100 * 74;
    heap.earlyClearings = 1;
    heap.nanos += MINUTES.toNanos(1);
    assertThat(addUpTo(pending + 1, 300_000)).isTrue();
  }

  @Test
  void theRoomThatLargeTasksLostIsThereAgainForSmallOnes() {
    heap.capacity = MAX / 100 * 70;
    addUpTo(2000, 50);
    assertThat(addUpTo(Long.MAX_VALUE, 300_000)).isFalse();
    pending = 0;
    heap.garbage += heap.live;
    heap.live = 0;
    heap.capacity = MAX;

    assertThat(addUpTo(Long.MAX_VALUE, 200)).isFalse();
    assertThat(heap.live).isGreaterThan(MAX / 100 * 92);
  }

  @Test
  void aSoftCacheThatGrowsWithTheTimersRefusesNone() {
    while (pending < 200_000) {
      heap.soft += 500_000;
      assertThat(addUpTo(pending + 10, 100)).isTrue();
    }
    assertThat(heap.softClearings).isPositive();
  }

  @ParameterizedTest
  @ValueSource(longs = {2_000, 16_000})
  void aLeakThatTakesHoursIsRefusedToo(long bytesEach) {
    while (addUpTo(pending + MAX / bytesEach / 600, bytesEach)) {
      heap.nanos += MINUTES.toNanos(1);
    }
    assertThat(heap.live).isBetween(MAX / 100 * 92, MAX / 100 * 98);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 5, 97})
  void aCacheThatComesAfterTheTimersRefusesNone(int steps) {
    addUpTo(3000, 100);
    for (int step = 0; step < steps; step++) {
      heap.allocate(MAX / 100 * 97 / steps, 0);
      credit(100);
    }
    assertThat(addUpTo(8000, 100)).isTrue();
    assertThat(heap.fullCollections + heap.softClearings).isZero();
  }

  @ParameterizedTest
  @CsvSource({"20, 120", "100, 900", "2000, 3000", "500, 5000", "140000, 140500"})
  void norDoesOneThatGrowsWhileTheirNumberSwings(long least, long most) {
    addUpTo(most, 100);
    while (heap.live < MAX / 100 * 97) {
      fire(most - least);
      while (pending < most) {
        heap.allocate(MAX / 2000, MAX / 50);
        assertThat(addUpTo(pending + (most - least) / 10, 100)).isTrue();
      }
    }
    assertThat(heap.fullCollections + heap.softClearings).isZero();
  }

  @ParameterizedTest
  @ValueSource(longs = {300, 3000})
  void norWhenEachPeakHappensToBeALittleHigher(long swing) {
    for (long peak = 6000; heap.live < MAX / 100 * 97; peak += 2) {
      heap.allocate(MAX / 100, 0);
      assertThat(addUpTo(peak, 100)).isTrue();
      assertThat(credit(100)).isPositive();
      fire(swing);
    }
    assertThat(heap.fullCollections + heap.softClearings).isZero();
  }

  @ParameterizedTest
  @ValueSource(longs = {5_000, 20_000})
  void aFloodBelowAnEarlierPeakOfSmallTimersIsRefusedInTime(long gone) {
    assertThat(addUpTo(20_000, 100)).isTrue();
    fire(gone);
    assertThat(addUpTo(Long.MAX_VALUE, 40_000)).isFalse();
  }

  @Test
  void aFloodThatEbbsAndReturnsIsRefusedAgain() {
    addUpTo(Long.MAX_VALUE, 5000);
    long gone = pending / 3;
    pending -= gone;
    heap.live -= 5000 * gone;
    heap.collect();
    assertThat(addUpTo(Long.MAX_VALUE, 5000)).isFalse();
  }

  @Test
  void soIsOneThatEbbsWhileSomethingElseGrows() {
    addUpTo(Long.MAX_VALUE, 50_000);
    pending -= 200;
    heap.live -= 200 * 50_000;
    heap.allocate(MAX / 20, 0);
    heap.collect();
    while (addUpTo(pending + 1, 50_000)) {
      assertThat(heap.live).isLessThan(MAX / 100 * 98);
    }
  }

  @Test
  void aCollectorThatIsHeldUpIsNotPressed() {
    assertThat(addUpTo(MAX / 100 * 90 / 224, 224)).isTrue();
    heap.heldUp = true;
    assertThat(addUpTo(MAX / 1000 * 950 / 224, 224)).isTrue();
    assertThat(heap.softClearings).isZero();
    heap.heldUp = false;
    assertThat(addUpTo(MAX / 1000 * 955 / 224, 224)).isFalse();
  }

  @Test
  void aHeapWithRoomKeepsItsSoftCache() {
    heap.soft = MAX / 2;
    assertThat(addUpTo(300_000, 100)).isTrue();
    assertThat(heap.softClearings).isZero();
  }

  @Test
  void withoutAFullCollectionOnRequestGarbageStillRefusesNothingAndAFloodIsRefused() {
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

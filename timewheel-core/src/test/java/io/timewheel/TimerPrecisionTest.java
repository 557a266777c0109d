package io.timewheel;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.internal.stripe.Wheels;
import io.timewheel.internal.wheel.Wheel;
import io.timewheel.internal.wheel.WheelInvariants;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Never early and within a tick, wherever the cursor stands and however long the delay. */
class TimerPrecisionTest {
  private static final long TICK = 1_000_000;
  private static final long SECOND = 1000 * TICK;

  private SteppedTimer stepped = new SteppedTimer();
  private final List<Long> lateness = new ArrayList<>();

  private Timeout expect(long delayNanos) {
    long deadline = stepped.now() + delayNanos;
    return stepped.timer.schedule(
        () -> lateness.add(stepped.now() - deadline), delayNanos, NANOSECONDS);
  }

  private void assertOnTime(int count) {
    assertThat(lateness)
        .hasSize(count)
        .allSatisfy(late -> assertThat(late).isBetween(0L, TICK - 1));
    assertThat(stepped.reported).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      longs = {0, 1, 255 * TICK, 256 * TICK + 1, 16_383 * TICK + 999_999, 987_654_321_987L})
  void slotEdges(long cursor) {
    stepped.pass(cursor);
    for (int bit : new int[] {8, 14, 20, 26, 32}) {
      for (long offset : new long[] {-TICK, 0, TICK / 2, TICK}) {
        expect((TICK << bit) + offset);
      }
    }
    stepped.pass(TICK << 33);
    assertOnTime(20);
  }

  @ParameterizedTest
  @ValueSource(ints = {31, 32})
  void tickCounterBoundaries(int bit) {
    stepped.pass((TICK << bit) - 5 * TICK);
    LongStream.rangeClosed(1, 600).forEach(i -> expect(i * TICK / 2));
    stepped.pass(SECOND);
    assertOnTime(600);
  }

  @ParameterizedTest
  @ValueSource(longs = {Long.MAX_VALUE - 5 * TICK, Long.MIN_VALUE, -5 * TICK})
  void nanoTimeMayWrap(long nanoTime) {
    stepped = new SteppedTimer(nanoTime, builder -> builder);
    LongStream.rangeClosed(1, 20).forEach(i -> expect(i * TICK - 7));
    stepped.pass(SECOND);
    assertOnTime(20);
  }

  @ParameterizedTest
  @ValueSource(ints = {26, 32})
  void aFarTimerHidesNoHeartbeat(int bit) {
    expect(DAYS.toNanos(400));
    stepped.pass((TICK << bit) - 50 * SECOND);
    for (int beat = 0; beat < 100; beat++) {
      expect(SECOND);
      stepped.pass(SECOND);
    }
    assertOnTime(100);
  }

  @Test
  void delaysBeyondTheLevels() {
    expect(DAYS.toNanos(60));
    expect(DAYS.toNanos(400));
    assertThat(stepped.timer.snapshot().overflow()).isEqualTo(2);
    stepped.pass(DAYS.toNanos(401));
    assertOnTime(2);
    assertThat(stepped.wakeUps).isLessThanOrEqualTo(12);
  }

  @ParameterizedTest
  @EnumSource(TimeUnit.class)
  void theLongestDelayIsNeverDue(TimeUnit unit) {
    stepped.pass(SECOND);
    Timeout never = stepped.timer.schedule(() -> lateness.add(-1L), Long.MAX_VALUE, unit);
    Timeout forever =
        stepped.timer.schedule(() -> lateness.add(-1L), ChronoUnit.FOREVER.getDuration());
    assertThat(expect(TICK).reset(Long.MAX_VALUE, unit)).isTrue();
    expect(SECOND);
    stepped.pass(DAYS.toNanos(200 * 365));
    assertOnTime(1);
    assertThat(never.cancel()).isTrue();
    assertThat(forever.cancel()).isTrue();
  }

  @Test
  void aStalledDriverShortensNoDelay() {
    List<String> overdue = new ArrayList<>();
    stepped.timer.schedule(() -> overdue.add("b"), 3, SECONDS);
    stepped.timer.schedule(() -> overdue.add("a"), 2, SECONDS);
    stepped.stall(5 * SECOND);
    expect(SECOND);
    stepped.pass(SECOND - 1);
    assertThat(overdue).containsExactly("a", "b");
    assertThat(lateness).isEmpty();
    stepped.pass(1);
    assertOnTime(1);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, -1, Long.MIN_VALUE})
  void noDelayWaitsForNoTick(long delay) {
    stepped.pass(TICK / 3);
    stepped.timer.schedule(() -> lateness.add(0L), delay, DAYS);
    stepped.timer.schedule(() -> lateness.add(0L), 1, DAYS).reset(delay, DAYS);
    stepped.work();
    assertOnTime(2);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 123_456, 99 * TICK + 7, 30 * SECOND + 1, 400 * 86_400 * SECOND + 333})
  void aLoneTimerStartsAtItsDeadlineAfterOneWakeUp(long delayNanos) {
    stepped.pass(TICK / 3);
    expect(delayNanos);
    stepped.pass(delayNanos + SECOND);
    assertThat(lateness).containsExactly(0L);
    assertThat(stepped.wakeUps).isOne();
  }

  @Test
  void aFewTimersInOneTickEachStartAtTheirDeadline() throws Exception {
    expect(5 * TICK + 100);
    Thread other = new Thread(() -> expect(5 * TICK + 700));
    other.start();
    other.join();
    expect(5 * TICK + 400);

    stepped.pass(SECOND);

    assertThat(lateness).containsExactly(0L, 0L, 0L);
    assertThat(stepped.wakeUps).isEqualTo(3);
  }

  @Test
  void aCrowdSharesOneWakeUpInEachTick() {
    LongStream.range(0, 100).forEach(i -> expect(HOURS.toNanos(1)));
    LongStream.range(0, 10_000).forEach(i -> expect(5 * TICK + 1 + i * TICK / 100));

    stepped.pass(SECOND);

    assertOnTime(10_000);
    assertThat(stepped.wakeUps).isBetween(100, 101);
  }

  @Test
  void aLoneTimerIsNotHeldBackByManyThatAreFarOff() {
    LongStream.range(0, 100).forEach(i -> expect(HOURS.toNanos(1)));
    expect(5 * TICK + 100);

    stepped.pass(SECOND);

    assertThat(lateness).containsExactly(0L);
  }

  @Test
  void aTaskWithNoDelayIsNotHeldBackWithACrowd() {
    LongStream.range(0, 100).forEach(i -> expect(TICK / 2 + i));
    stepped.stall(TICK / 4);
    assertThat(stepped.engine.driver().planSleep()).isEqualTo(TICK);

    expect(0);

    assertThat(stepped.engine.driver().planSleep()).isEqualTo(TICK / 4);
  }

  @Test
  void aTimerPostponedWithinItsTickIsNotEarly() {
    expect(5 * TICK + 100);
    stepped
        .timer
        .schedule(() -> lateness.add(stepped.now() - (5 * TICK + 900)), 5 * TICK + 50, NANOSECONDS)
        .reset(5 * TICK + 900, NANOSECONDS);
    stepped.pass(SECOND);
    assertThat(lateness).containsExactly(0L, 0L);
  }

  @Test
  void aLargeSlotBehindASmallOneIsStillCascadedAhead() {
    expect(32 * SECOND);
    LongStream.range(0, 50_000).forEach(i -> expect(33 * SECOND + i));
    stepped.pass(32_768 * TICK - 1);
    assertThat(WheelInvariants.largestSlotBy(Wheels.ofCurrentThread(stepped.engine), 32_768))
        .isLessThan(256);
    stepped.pass(SECOND);
    assertOnTime(50_001);
  }

  @Test
  void oneTimerAnHourOutWakesNobodyForHalfAnHour() {
    expect(HOURS.toNanos(1));
    stepped.pass(MINUTES.toNanos(30));
    assertThat(stepped.wakeUps).isZero();
  }

  @Test
  void firesInDeadlineOrderAcrossThreadsAndKeepsTies() throws Exception {
    record Fired(long deadline, int thread, int index) {}
    List<Fired> fired = new ArrayList<>();
    for (int t = 0; t < 4; t++) {
      int id = t;
      Thread thread =
          new Thread(
              () -> {
                SplittableRandom random = new SplittableRandom(id);
                for (int i = 0; i < 5_000; i++) {
                  Fired timer = new Fired(20 * SECOND + random.nextLong(3000) * 100_000, id, i);
                  stepped.timer.schedule(() -> fired.add(timer), timer.deadline, NANOSECONDS);
                }
              });
      thread.start();
      thread.join();
    }
    stepped.pass(21 * SECOND);
    assertThat(fired)
        .hasSize(20_000)
        .isSortedAccordingTo(Comparator.comparingLong(Fired::deadline));
    assertThat(fired.stream().filter(f -> f.thread == 2).toList())
        .isSortedAccordingTo(
            Comparator.comparingLong(Fired::deadline).thenComparingInt(Fired::index));
  }

  @ParameterizedTest
  @ValueSource(longs = {20, 3_000, 5_000_000})
  void aLargeSlotLeavesLittleToDoWhenItOpens(long secondsOut) {
    LongStream.range(0, 50_000).forEach(i -> expect(secondsOut * SECOND + i * 1000));
    Wheel wheel = Wheels.ofCurrentThread(stepped.engine);
    long opens = wheel.nextTick();
    stepped.pass(opens * TICK - 1);
    assertThat(WheelInvariants.largestSlotBy(wheel, opens)).isLessThan(256);
    WheelSnapshot snapshot = stepped.timer.snapshot();
    assertThat(snapshot.pending()).isEqualTo(50_000);
    assertThat(snapshot.levels().stream().flatMap(l -> l.slots().stream()))
        .hasSize(snapshot.overflow() > 0 ? 0 : 1);
    stepped.pass(secondsOut * SECOND);
    assertOnTime(50_000);
  }
}

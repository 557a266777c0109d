package io.timewheel;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import io.timewheel.internal.stripe.Wheels;
import io.timewheel.internal.wheel.Wheel;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WheelTimerTest {
  private final SteppedTimer stepped = new SteppedTimer();
  private final WheelTimer timer = stepped.timer;
  private final List<Object> seen = new CopyOnWriteArrayList<>();

  @Test
  void aTimerPostponedWithinItsTickDoesNotPassALaterArrival() {
    SteppedTimer coarse = new SteppedTimer(0, builder -> builder.tick(Duration.ofSeconds(1)));
    List<Long> order = new ArrayList<>();
    coarse.timer.schedule(() -> order.add(500L), 100, MILLISECONDS).reset(500, MILLISECONDS);
    coarse.pass(MILLISECONDS.toNanos(250));
    coarse.timer.schedule(() -> order.add(350L), 100, MILLISECONDS);
    coarse.timer.schedule(() -> order.add(800L), 550, MILLISECONDS);
    coarse.pass(SECONDS.toNanos(1));
    assertThat(order).containsExactly(350L, 500L, 800L);
  }

  @Test
  void resetMovesATimerEitherWay() {
    timer.schedule(() -> seen.add("later"), 1, SECONDS).reset(Duration.ofSeconds(50));
    timer.schedule(() -> seen.add("earlier"), 1, HOURS).reset(2, SECONDS);
    stepped.pass(SECONDS.toNanos(50) - 1);
    assertThat(seen).containsExactly("earlier");
    stepped.pass(1);
    assertThat(seen).containsExactly("earlier", "later");
  }

  @Test
  void aFiredOrCancelledTimerStaysOver() {
    Timeout fired = timer.schedule(() -> seen.add("fired"), 1, SECONDS);
    Timeout cancelled = timer.schedule(() -> seen.add("cancelled"), 1, SECONDS);
    assertThat(cancelled.cancel()).isTrue();
    stepped.pass(SECONDS.toNanos(1));
    for (Timeout over : List.of(fired, cancelled)) {
      assertThat(over.cancel()).isFalse();
      assertThat(over.reset(1, SECONDS)).isFalse();
    }
    stepped.pass(SECONDS.toNanos(5));
    assertThat(seen).containsExactly("fired");
    assertThat(timer.snapshot().totals()).isEqualTo(new WheelSnapshot.Totals(2, 1, 1, 0, 0));
  }

  @Test
  void aTaskMayCancelOrResetOthersOfItsOwnTick() {
    List<Timeout> others = new ArrayList<>();
    timer.schedule(
        () -> seen.add(others.get(0).cancel() && others.get(1).reset(1, SECONDS)), 5, MILLISECONDS);
    others.add(timer.schedule(() -> seen.add("cancelled"), 5, MILLISECONDS));
    others.add(timer.schedule(() -> seen.add(stepped.now()), 5, MILLISECONDS));
    stepped.pass(SECONDS.toNanos(2));
    assertThat(seen).containsExactly(true, MILLISECONDS.toNanos(1005));
    assertThat(timer.snapshot().pending() + timer.snapshot().waiting()).isZero();
  }

  @Test
  void aKeptHandleRetainsNeitherItsTaskNorItsNeighbours() {
    Runnable task = () -> seen.add("ran");
    Timeout neighbour = timer.schedule(() -> {}, 30, MINUTES);
    Timeout kept = timer.schedule(task, 30, MINUTES);
    List<WeakReference<Object>> gone =
        List.of(new WeakReference<>(task), new WeakReference<>(neighbour));
    kept.cancel();
    neighbour.cancel();
    task = null;
    neighbour = null;
    await()
        .untilAsserted(
            () -> {
              System.gc();
              assertThat(gone).allMatch(reference -> reference.refersTo(null));
            });
    assertThat(kept.cancel()).isFalse();
  }

  @Test
  void survivesAThrowingTaskAndAThrowingErrorHandler() {
    var broken =
        new SteppedTimer(
            0,
            b ->
                b.errorHandler(
                    failure -> {
                      seen.add(failure.getMessage());
                      throw new InternalError("handler");
                    }));
    broken.timer.schedule(
        () -> {
          throw new InternalError("task");
        },
        1,
        MILLISECONDS);
    broken.timer.schedule(() -> seen.add("next"), 1, MILLISECONDS);
    broken.pass(1_000_000);
    assertThat(seen).containsExactly("task", "next");
  }

  @Test
  void reportsAHandOffThatTheExecutorRefuses() {
    var full = new RejectedExecutionException("full");
    var refusing =
        new SteppedTimer(
            0,
            b ->
                b.executor(
                    task -> {
                      throw full;
                    }));
    var keys = refusing.timer.<String>keyed("keys", seen::add);
    keys.schedule("key", Duration.ofMillis(1));
    refusing.timer.schedule(() -> {}, 1, MILLISECONDS);
    refusing.pass(1_000_000);
    assertThat(refusing.reported).containsExactly(full, full);
    assertThat(refusing.timer.snapshot().totals().failed()).isEqualTo(2);
    assertThat(keys.size()).isZero();
  }

  @Test
  void stopReturnsWhatHasNotFired() {
    Runnable far = () -> seen.add("far");
    Runnable due = () -> seen.add("due");
    Timeout handle = timer.schedule(far, 1, HOURS);
    timer.schedule(due, 0, HOURS);
    assertThat(timer.stop()).containsExactlyInAnyOrder(far, due);
    stepped.pass(DAYS.toNanos(1));
    assertThat(seen).isEmpty();
    assertThat(handle.reset(1, SECONDS)).isFalse();
    assertThatExceptionOfType(RejectedExecutionException.class)
        .isThrownBy(() -> timer.schedule(far, 1, SECONDS));
  }

  @Test
  void snapshotGivesSlotsAndLateness() {
    stepped.pass(MILLISECONDS.toNanos(82));
    timer.schedule(() -> {}, 8, MILLISECONDS);
    timer.schedule(() -> {}, 30, SECONDS);
    WheelSnapshot snapshot = timer.snapshot();
    assertThat(snapshot.levels().stream().map(WheelSnapshot.Level::slotCount))
        .containsExactly(256, 64, 64, 64, 64);
    assertThat(snapshot.levels().get(0).cursor()).isEqualTo(82);
    assertThat(snapshot.levels().get(0).slots())
        .containsExactly(new WheelSnapshot.Slot(90, 1, Duration.ofMillis(8)));
    assertThat(snapshot.levels().get(2).slots())
        .containsExactly(new WheelSnapshot.Slot(1, 1, Duration.ofMillis(16_384 - 82)));

    stepped.stall(MILLISECONDS.toNanos(108));
    assertThat(timer.snapshot().currentTick()).isEqualTo(90);
    stepped.work();
    Duration late = Duration.ofMillis(100);
    assertThat(timer.snapshot().lateness())
        .isEqualTo(new WheelSnapshot.Lateness(1, late, late, late, 1, 0.1));
    stepped.pass(SECONDS.toNanos(100));
    assertThat(timer.snapshot().lateness().recentCount()).isZero();
  }

  @Test
  void aSnapshotShowsTimersWhereTheyBelongWithoutMovingThem() {
    timer.schedule(() -> {}, 30_000, MILLISECONDS);
    Wheel wheel = Wheels.ofCurrentThread(stepped.engine);
    stepped.pass(MILLISECONDS.toNanos(20_000));

    assertThat(timer.snapshot().levels().get(1).slots())
        .extracting(WheelSnapshot.Slot::index)
        .containsExactly(53);
    assertThat(timer.sample("far1", 53, 5).timers()).hasSize(1);
    assertThat(timer.sample("far2", 1, 5).pending()).isZero();
    assertThat(wheel.nextTick()).isEqualTo(16_384);
  }

  @Test
  void aTimerIsPendingUntilItsDeadlineThoughItsTickHasBegun() {
    timer.schedule(() -> seen.add("first"), 5_100, MICROSECONDS);
    timer.schedule(() -> seen.add("second"), 5_900, MICROSECONDS);
    stepped.pass(5_500_000);

    assertThat(seen).containsExactly("first");
    assertThat(timer.snapshot().waiting()).isZero();
    assertThat(timer.snapshot().pending()).isOne();
    assertThat(timer.sample("near", 6, 5).timers())
        .extracting(TimerSample.Timer::dueIn)
        .containsExactly(Duration.ofNanos(400_000));
  }

  @Test
  void aSampleIsBoundedAndNamesClassesOnly() {
    IntStream.range(0, 1000).forEach(i -> timer.schedule(() -> seen.add("secret"), 30, SECONDS));
    TimerSample sample = timer.sample("far2", 1, 3);
    assertThat(sample.pending()).isEqualTo(1000);
    assertThat(sample.timers())
        .hasSize(3)
        .containsOnly(
            new TimerSample.Timer("io.timewheel.WheelTimerTest (lambda)", Duration.ofSeconds(30)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> timer.sample("far9", 0, 1))
        .withMessageContaining("far9");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> timer.sample("far1", 64, 1))
        .withMessageContaining("64");
  }

  @ParameterizedTest
  @ValueSource(strings = {"PT0S", "PT-1S", "PT0.000099S", "PT11S", "PT9999999999999H"})
  void refusesATickOutOfRange(Duration tick) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> WheelTimer.builder().tick(tick))
        .withMessage("tick must be from 100us to 10s, but is " + tick);
  }
}

package io.timewheel.adapter;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.netty.util.HashedWheelTimer;
import io.netty.util.Timeout;
import io.netty.util.Timer;
import io.netty.util.TimerTask;
import io.timewheel.ManualTime;
import io.timewheel.WheelTimer;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class NettyTimerTest {
  private static final int LIMIT = 5000;
  static final TimerTask NOTHING = timeout -> {};

  @Nested
  class OnNetty extends Contract {
    @Override
    Timer newTimer() {
      return new HashedWheelTimer(Thread::new, 1, MILLISECONDS, 512, true, LIMIT);
    }
  }

  @Nested
  class OnTheWheel extends Contract {
    @Override
    Timer newTimer() {
      return new NettyTimer(WheelTimer.builder().maxPending(LIMIT).build());
    }
  }

  @Test
  void followsTheWheelsTimeAndReportsFailuresToIt() {
    ManualTime time = new ManualTime();
    Timer timer = new NettyTimer(WheelTimer.builder().timeSource(time).build());
    IOException failure = new IOException("expected");
    Timeout timeout =
        timer.newTimeout(
            self -> {
              throw failure;
            },
            1,
            HOURS);

    time.advance(Duration.ofHours(1).minusNanos(1));
    assertThat(timeout.isExpired()).isFalse();
    assertThatThrownBy(() -> time.advance(Duration.ofNanos(1))).hasCause(failure);
    assertThat(timer.stop()).isEmpty();
  }

  @Test
  void cancellingLeavesNothingOnTheWheelAndStoppingClosesIt() {
    WheelTimer wheel = WheelTimer.builder().timeSource(new ManualTime()).build();
    Timer timer = new NettyTimer(wheel);

    timer.newTimeout(NOTHING, 1, HOURS).cancel();
    assertThat(wheel.snapshot().pending()).isZero();

    timer.stop();
    assertThatThrownBy(() -> wheel.schedule(() -> {}, Duration.ZERO))
        .isInstanceOf(RejectedExecutionException.class);
  }

  /** What {@link HashedWheelTimer} does. */
  abstract static class Contract {
    private Timer timer;

    abstract Timer newTimer();

    @BeforeEach
    void open() {
      timer = newTimer();
    }

    @AfterEach
    void stop() {
      timer.stop();
    }

    @Test
    void aPendingTimeoutKnowsItsTimerAndTask() {
      Timeout timeout = timer.newTimeout(NOTHING, 1, HOURS);

      assertThat(timeout.timer()).isSameAs(timer);
      assertThat(timeout.task()).isSameAs(NOTHING);
      assertThat(timeout.isExpired()).isFalse();
      assertThat(timeout.isCancelled()).isFalse();
    }

    @Test
    void aTaskGetsItsOwnTimeoutWhichHasExpiredAndCannotBeCancelled() throws Exception {
      record Seen(Timeout timeout, boolean expired, boolean cancelSucceeded) {}
      CompletableFuture<Seen> seen = new CompletableFuture<>();

      Timeout timeout =
          timer.newTimeout(
              self -> seen.complete(new Seen(self, self.isExpired(), self.cancel())),
              1,
              MILLISECONDS);

      assertThat(seen.get()).isEqualTo(new Seen(timeout, true, false));
      assertThat(timeout.isCancelled()).isFalse();
    }

    @Test
    void onlyTheFirstCancelSucceeds() {
      Timeout timeout = timer.newTimeout(NOTHING, 1, HOURS);

      assertThat(timeout.cancel()).isTrue();
      assertThat(timeout.cancel()).isFalse();
      assertThat(timeout.isCancelled()).isTrue();
      assertThat(timeout.isExpired()).isFalse();
      assertThat(timeout.task()).isSameAs(NOTHING);
    }

    @Test
    void aTaskHearsOfItsCancellationAndMayThrow() {
      CompletableFuture<Timeout> heard = new CompletableFuture<>();
      TimerTask task =
          new TimerTask() {
            @Override
            public void run(Timeout timeout) {}

            @Override
            public void cancelled(Timeout timeout) {
              heard.complete(timeout);
              throw new IllegalStateException("expected");
            }
          };
      Timeout timeout = timer.newTimeout(task, 1, HOURS);

      assertThat(timeout.cancel()).isTrue();
      assertThat(heard.join()).isSameAs(timeout);
    }

    @Test
    void eachTimeoutEitherRunsOrIsCancelled() {
      AtomicInteger ended = new AtomicInteger();
      for (int i = 0; i < 2000; i++) {
        Timeout timeout = timer.newTimeout(self -> ended.incrementAndGet(), 0, MILLISECONDS);
        LockSupport.parkNanos(1);
        if (timeout.cancel()) {
          ended.incrementAndGet();
        }
      }

      await().until(() -> ended.get() >= 2000);
      assertThat(timer.stop()).isEmpty();
      assertThat(ended).hasValue(2000);
    }

    @Test
    void aNegativeDelayIsDueAndAHugeOneIsNot() {
      Timeout never = timer.newTimeout(NOTHING, Long.MAX_VALUE, DAYS);
      Timeout overdue = timer.newTimeout(NOTHING, -1, HOURS);

      await().until(overdue::isExpired);
      assertThat(never.isExpired()).isFalse();
    }

    @Test
    void stopCancelsAndReturnsOnlyThePending() {
      Timeout pending = timer.newTimeout(NOTHING, 1, HOURS);
      timer.newTimeout(NOTHING, 1, HOURS).cancel();
      await().until(timer.newTimeout(NOTHING, 1, MILLISECONDS)::isExpired);

      assertThat(timer.stop()).containsExactly(pending);
      assertThat(pending.isCancelled()).isTrue();
      assertThat(pending.isExpired()).isFalse();
      assertThat(pending.cancel()).isFalse();
      assertThat(timer.stop()).isEmpty();
    }

    @Test
    void aStoppedTimerRefusesTasks() {
      assertThat(timer.stop()).isEmpty();

      assertThatIllegalStateException().isThrownBy(() -> timer.newTimeout(NOTHING, 1, HOURS));
    }

    @Test
    void aTaskCannotStopItsTimer() {
      CompletableFuture<Throwable> thrown = new CompletableFuture<>();
      timer.newTimeout(self -> thrown.complete(catchThrowable(timer::stop)), 1, MILLISECONDS);

      assertThat(thrown.join()).isInstanceOf(IllegalStateException.class);
      await().until(timer.newTimeout(NOTHING, 1, MILLISECONDS)::isExpired);
    }

    @Test
    void aTaskThatThrowsHasExpiredAndTheTimerGoesOn() {
      Timeout failing =
          timer.newTimeout(
              self -> {
                throw new IOException("expected");
              },
              1,
              MILLISECONDS);

      await().until(failing::isExpired);
      await().until(timer.newTimeout(NOTHING, 1, MILLISECONDS)::isExpired);
    }

    @Test
    void theLimitRefusesUntilATimeoutIsCancelled() {
      Timeout first = timer.newTimeout(NOTHING, 1, HOURS);
      for (int i = 1; i < LIMIT; i++) {
        timer.newTimeout(NOTHING, 1, HOURS);
      }
      assertThatThrownBy(() -> timer.newTimeout(NOTHING, 1, HOURS))
          .isInstanceOf(RejectedExecutionException.class);

      first.cancel();
      await().ignoreExceptions().until(() -> timer.newTimeout(NOTHING, 1, HOURS) != null);
    }

    @Test
    void nullsAreRefused() {
      assertThatNullPointerException().isThrownBy(() -> timer.newTimeout(null, 1, HOURS));
      assertThatNullPointerException().isThrownBy(() -> timer.newTimeout(NOTHING, 1, null));
    }
  }
}

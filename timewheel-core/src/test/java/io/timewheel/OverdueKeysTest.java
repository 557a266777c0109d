package io.timewheel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** At its deadline a key is absent to every call, whether or not a worker has come for it. */
class OverdueKeysTest {
  private static final Duration SECOND = Duration.ofSeconds(1);

  private final ManualTime time = new ManualTime();
  private final WheelTimer timer = WheelTimer.builder().timeSource(time).build();
  private final List<String> expired = new CopyOnWriteArrayList<>();
  private final ExpiringMap<String, Integer> map = timer.expiringMap("map", this::note);
  private final KeyedTimers<String> keys = timer.keyed("keys", expired::add);

  private void note(String key, Integer value) {
    expired.add(key + "=" + value);
  }

  private static void assertAbsent(ExpiringMap<String, Integer> map, String key) {
    assertThat(map.size()).isZero();
    assertThat(map.get(key)).isNull();
    assertThat(map.remaining(key)).isEmpty();
    assertThat(map.touch(key, SECOND)).isFalse();
    assertThat(map.remove(key)).isNull();
    assertThat(map.size()).isZero();
  }

  @Test
  void aValueIsThereUntilItsDeadlineAndNoLonger() {
    map.put("token", 1, SECOND);
    time.stall(SECOND.minusNanos(1));
    assertThat(map.get("token")).isOne();
    assertThat(map.size()).isOne();

    time.stall(Duration.ofNanos(1));
    assertAbsent(map, "token");

    time.advance(Duration.ofDays(1));
    assertThat(expired).containsExactly("token=1");
  }

  @Test
  void aLaterPutStartsANewTimerAndTheOldValueStillExpires() {
    map.put("a", 1, SECOND);
    time.stall(SECOND);

    assertThat(map.put("a", 2, SECOND)).isNull();
    assertThat(map.size()).isOne();
    time.advance(Duration.ZERO);
    assertThat(expired).containsExactly("a=1");
    assertThat(map.get("a")).isEqualTo(2);

    time.advance(SECOND);
    assertThat(expired).containsExactly("a=1", "a=2");
  }

  @Test
  void sizeLeavesOutAValueThatWasOverdueBeforeItWasStored() {
    map.compute(
        "slow",
        (key, value) -> {
          time.stall(Duration.ofHours(1));
          CompletableFuture.supplyAsync(map::size).join();
          return 1;
        },
        SECOND);

    assertThat(map.size()).isZero();
  }

  @Test
  void anOverdueKeyCannotBeMovedOrCancelled() {
    keys.schedule("a", SECOND);
    keys.schedule("b", SECOND);
    time.stall(SECOND);

    assertThat(keys.scheduleIfPresent("a", SECOND)).isFalse();
    assertThat(keys.cancel("a")).isFalse();
    assertThat(keys.scheduleIfAbsent("a", SECOND)).isTrue();
    keys.schedule("b", SECOND);

    time.advance(Duration.ofDays(1));
    assertThat(expired).containsExactly("a", "b", "a", "b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"busy", "paused"})
  void itIsAbsentWhileTheOnlyWorkerIs(String state) {
    var clock = new AtomicLong();
    var release = new Semaphore(0);
    var pausing =
        new ExecutorHooks() {
          @Override
          public void beforeExecute(Runnable task) {
            if (state.equals("paused")) {
              release.acquireUninterruptibly();
            }
          }
        };
    try (var executor = WheelTimer.builder().timeSource(clock::get).buildExecutor(pausing)) {
      ExpiringMap<String, Integer> tokens = executor.expiringMap("tokens", this::note);
      if (state.equals("busy")) {
        executor.execute(release::acquireUninterruptibly);
      }
      tokens.put("token", 1, Duration.ofMillis(1));
      clock.set(SECOND.toNanos());
      await().until(release::hasQueuedThreads);

      try {
        assertAbsent(tokens, "token");
      } finally {
        release.release();
      }
    }
    assertThat(expired).containsExactly("token=1");
  }

  @Test
  void itIsAbsentWhileItWaitsInTheApplicationsExecutor() {
    Queue<Runnable> handedOff = new ArrayDeque<>();
    var stepped = new SteppedTimer(0, builder -> builder.executor(handedOff::add));
    ExpiringMap<String, Integer> tokens = stepped.timer.expiringMap("tokens", this::note);
    tokens.put("token", 1, SECOND);
    stepped.pass(SECOND.toNanos());

    assertAbsent(tokens, "token");

    handedOff.forEach(Runnable::run);
    assertThat(expired).containsExactly("token=1");
  }

  @Test
  void afterShutdownAKeyIsRefusedEvenIfTasksAreDroppedInSilence() {
    var dropping =
        new ExecutorHooks() {
          @Override
          public void afterShutdown(Runnable task) {}
        };
    var executor = WheelTimer.builder().timeSource(time).buildExecutor(dropping);
    ExpiringMap<String, Integer> carts = executor.expiringMap("carts", this::note);
    KeyedTimers<String> devices = executor.keyed("devices", expired::add);
    carts.put("kept", 1, SECOND);
    executor.shutdown(SECOND);

    List<Runnable> calls =
        List.of(
            () -> carts.put("new", 2, SECOND),
            () -> carts.put("kept", 2, Duration.ofHours(1)),
            () -> carts.touch("kept", Duration.ofHours(1)),
            () -> devices.schedule("new", SECOND),
            () -> devices.scheduleIfAbsent("new", SECOND));
    for (Runnable call : calls) {
      assertThatExceptionOfType(RejectedExecutionException.class).isThrownBy(call::run);
    }

    time.advance(SECOND);
    assertThat(expired).containsExactly("kept=1");
  }
}

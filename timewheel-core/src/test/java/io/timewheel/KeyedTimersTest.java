package io.timewheel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class KeyedTimersTest {
  private final ManualTime time = new ManualTime();
  private final WheelTimer timer = WheelTimer.builder().timeSource(time).maxPending(2).build();
  private final List<String> expired = new ArrayList<>();
  private final KeyedTimers<String> keys = timer.keyed("sessions", expired::add);

  @Test
  void schedulingAgainMovesTheDeadlineEitherWay() {
    keys.schedule("later", Duration.ofSeconds(1));
    keys.schedule("earlier", Duration.ofHours(1));
    keys.schedule("later", Duration.ofSeconds(30));
    keys.schedule("earlier", Duration.ofSeconds(2));
    assertThat(keys.size()).isEqualTo(2);
    time.advance(Duration.ofSeconds(29));
    assertThat(expired).containsExactly("earlier");
    assertThat(keys.remaining("later")).contains(Duration.ofSeconds(1));
    assertThat(keys.remaining("earlier")).isEmpty();
    time.advance(Duration.ofDays(1));
    assertThat(expired).containsExactly("earlier", "later");
    assertThat(keys.size()).isZero();
  }

  @Test
  void aCancelledKeyLeavesNothing() {
    keys.schedule("a", Duration.ofSeconds(1));
    assertThat(keys.cancel("a")).isTrue();
    assertThat(keys.cancel("a")).isFalse();
    assertThat(keys.size() + timer.snapshot().pending()).isZero();
    time.advance(Duration.ofDays(1));
    assertThat(expired).isEmpty();
  }

  @Test
  void aDelayOfZeroOrLessExpiresTheKeyAtOnce() {
    keys.schedule("a", Duration.ofSeconds(5));
    keys.schedule("a", Duration.ofSeconds(-1));

    time.advance(Duration.ZERO);

    assertThat(expired).containsExactly("a");
  }

  @Test
  void theHandlerMayScheduleItsKeyAgain() {
    AtomicReference<KeyedTimers<String>> retries = new AtomicReference<>();
    retries.set(
        timer.keyed(
            "retries",
            key -> {
              expired.add(key);
              retries.get().schedule(key, Duration.ofSeconds(1));
            }));
    retries.get().schedule("a", Duration.ofSeconds(1));
    time.advance(Duration.ofSeconds(3));
    assertThat(expired).containsExactly("a", "a", "a");
    assertThat(retries.get().size()).isOne();
  }

  @Test
  void conditionalSchedulingNeitherMovesNorRevivesAKey() {
    assertThat(keys.scheduleIfPresent("a", Duration.ofSeconds(1))).isFalse();
    assertThat(keys.size()).isZero();
    assertThat(keys.scheduleIfAbsent("a", Duration.ofSeconds(2))).isTrue();
    assertThat(keys.scheduleIfAbsent("a", Duration.ofSeconds(9))).isFalse();
    assertThat(keys.remaining("a")).contains(Duration.ofSeconds(2));
    assertThat(keys.scheduleIfPresent("a", Duration.ofSeconds(3))).isTrue();
    time.advance(Duration.ofSeconds(2));
    assertThat(expired).isEmpty();
    time.advance(Duration.ofSeconds(1));
    assertThat(keys.scheduleIfPresent("a", Duration.ofSeconds(1))).isFalse();
    time.advance(Duration.ofDays(1));
    assertThat(expired).containsExactly("a");
  }

  @Test
  void theLimitRefusesNewKeysOnly() {
    keys.schedule("a", Duration.ofSeconds(1));
    keys.schedule("b", Duration.ofSeconds(1));
    assertThatExceptionOfType(RejectedExecutionException.class)
        .isThrownBy(() -> keys.schedule("c", Duration.ofSeconds(1)));
    keys.schedule("a", Duration.ofSeconds(2));
    assertThat(keys.size()).isEqualTo(2);
    time.advance(Duration.ofSeconds(2));
    assertThat(expired).containsExactly("b", "a");
  }

  @Test
  void closingForgetsTheKeys() {
    keys.schedule("secret", Duration.ofSeconds(1));
    assertThat(timer.stop()).isEmpty();
    assertThat(keys.size()).isZero();
  }

  @Test
  void postponingAllocatesNothing() {
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    Duration idle = Duration.ofMinutes(30);
    keys.schedule("a", idle);
    Timeout timeout = timer.schedule(() -> {}, idle);
    long before = threads.getCurrentThreadAllocatedBytes();
    for (int i = 0; i < 200_000; i++) {
      keys.schedule("a", idle);
      timeout.reset(idle);
    }
    // Less than a byte a call, where the smallest object has sixteen.
    assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(400_000);
  }
}

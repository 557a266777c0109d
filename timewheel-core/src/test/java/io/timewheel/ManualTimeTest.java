package io.timewheel;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ManualTimeTest {
  private static final Instant START = Instant.parse("2027-03-01T00:00:00Z");

  private final ManualTime time = new ManualTime(START, ZoneId.of("Europe/Paris"));
  private final List<String> seen = new ArrayList<>();

  private WheelTimer timer(Duration tick) {
    return WheelTimer.builder().timeSource(time).tick(tick).errorHandler(failure -> {}).build();
  }

  private Runnable note(String name) {
    return () -> seen.add(name + "@" + Duration.between(START, time.clock().instant()).toNanos());
  }

  @Test
  void tasksSeeTheirExactTimeWhateverTheTick() {
    WheelTimer timer = timer(Duration.ofSeconds(1));
    timer.schedule(note("c"), 30, NANOSECONDS);
    timer.schedule(() -> timer.schedule(note("b"), 5, NANOSECONDS), 10, NANOSECONDS);
    time.advance(Duration.ofNanos(29));
    assertThat(seen).containsExactly("b@15");
    assertThat(timer.snapshot().pending()).isOne();
    assertThat(timer.snapshot().waiting()).isZero();
    time.advance(Duration.ofNanos(1));
    assertThat(seen).containsExactly("b@15", "c@30");
  }

  @Test
  void whatIsScheduledBeforeEachAdvanceRunsInIt() {
    WheelTimer timer = timer(Duration.ofMillis(1));
    time.beforeEachAdvance(() -> timer.schedule(note("a"), 3, NANOSECONDS));
    time.advance(Duration.ofNanos(10));
    time.advance(Duration.ofNanos(10));
    assertThat(seen).containsExactly("a@3", "a@13");
  }

  @Test
  void severalTimersRunInOneOrder() {
    WheelTimer first = timer(Duration.ofMillis(1));
    time.advance(Duration.ofNanos(7));
    WheelTimer second = timer(Duration.ofSeconds(1));
    first.schedule(note("c"), 9, SECONDS);
    second.schedule(() -> first.schedule(note("a"), 1, SECONDS), 1, SECONDS);
    second.schedule(note("b"), 3, SECONDS);
    time.advance(Duration.ofMinutes(1));
    assertThat(seen).containsExactly("a@2000000007", "b@3000000007", "c@9000000007");
  }

  @Test
  void failuresReachTheCallerAfterEverythingHasRun() {
    WheelTimer timer = timer(Duration.ofMillis(1));
    var first = new IllegalStateException("first");
    var second = new AssertionError("second");
    timer.schedule(
        () -> {
          throw first;
        },
        1,
        NANOSECONDS);
    timer.schedule(
        () -> {
          throw second;
        },
        2,
        NANOSECONDS);
    timer.schedule(note("after"), 3, NANOSECONDS);
    assertThatThrownBy(() -> time.advance(Duration.ofNanos(3)))
        .isSameAs(first)
        .hasSuppressedException(second);
    assertThat(seen).containsExactly("after@3");
    time.advance(Duration.ofDays(1));
  }

  @Test
  void refusesToGoBackOrToBeAdvancedByATask() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> time.advance(Duration.ofSeconds(-1)))
        .withMessageContaining("PT-1S");
    timer(Duration.ofMillis(1)).schedule(() -> time.advance(Duration.ZERO), Duration.ZERO);
    assertThatIllegalStateException().isThrownBy(() -> time.advance(Duration.ZERO));
  }
}

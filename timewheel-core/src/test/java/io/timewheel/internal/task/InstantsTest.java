package io.timewheel.internal.task;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.internal.stripe.EngineClock;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InstantsTest {
  private static final Instant START = Instant.parse("2027-01-01T00:00:00Z");

  private long nanos;
  private int readings;
  private Duration step = Duration.ZERO;
  private final Instants instants = new Instants(new EngineClock(this::read, 1_000_000), true);

  private long read() {
    readings++;
    return nanos;
  }

  private void callAfter(long gapNanos, Clock clock) {
    nanos += gapNanos;
    assertThat(instants.engineNanosAt(START.plusNanos(nanos).plus(step), clock)).isEqualTo(nanos);
  }

  @Test
  void aStreamOfCallsSeldomReadsTheEnginesClock() {
    IntStream.range(0, 10_000).forEach(i -> callAfter(1000, Clock.systemUTC()));

    assertThat(readings).isBetween(100, 110);
  }

  @ParameterizedTest
  @ValueSource(strings = {"PT-2S", "PT-0.001S", "PT0.001S", "PT1H"})
  void aStepOfTheWallClockIsNoticedByTheNextCall(Duration size) {
    IntStream.range(0, 150).forEach(i -> callAfter(1000, Clock.systemUTC()));

    step = size;

    IntStream.range(0, 150).forEach(i -> callAfter(1000, Clock.systemUTC()));
  }

  @Test
  void rareCallsAreNotMisledByAStepBackAsLongAsTheirGap() {
    callAfter(SECONDS.toNanos(1), Clock.systemUTC());

    step = Duration.ofSeconds(-2);

    callAfter(SECONDS.toNanos(2), Clock.systemUTC());
  }

  @Test
  void anyOtherClockMayStandStill() {
    for (int i = 0; i < 10; i++) {
      nanos += 1000;
      assertThat(instants.engineNanosAt(START, Clock.fixed(START, ZoneOffset.UTC)))
          .isEqualTo(nanos);
    }
  }
}

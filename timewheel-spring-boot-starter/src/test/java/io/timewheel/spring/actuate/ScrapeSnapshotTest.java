package io.timewheel.spring.actuate;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.ManualTime;
import io.timewheel.WheelSnapshot;
import io.timewheel.WheelTimer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScrapeSnapshotTest {
  private final ManualTime time = new ManualTime();
  private final WheelTimer timer = WheelTimer.builder().timeSource(time).build();
  private final AtomicLong realNanos = new AtomicLong();
  private final AtomicInteger taken = new AtomicInteger();
  private final ScrapeSnapshot shared =
      new ScrapeSnapshot(
          () -> {
            taken.incrementAndGet();
            return timer.snapshot();
          },
          realNanos::get,
          time::clock);
  private final ToDoubleFunction<WheelSnapshot> pending = WheelSnapshot::pending;
  private final ToDoubleFunction<WheelSnapshot> waiting = WheelSnapshot::waiting;

  @Test
  void eachScrapeTakesOne() {
    for (int scrape = 1; scrape <= 3; scrape++) {
      timer.schedule(() -> {}, Duration.ofHours(1));
      assertThat(shared.read(pending)).isEqualTo(scrape);
      assertThat(shared.read(waiting)).isZero();
      assertThat(taken).hasValue(scrape);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOldOneIsNotReused(boolean byManualTime) {
    shared.read(waiting);
    timer.schedule(() -> {}, Duration.ofHours(1));
    if (byManualTime) {
      time.advance(Duration.ofSeconds(1));
    } else {
      realNanos.addAndGet(SECONDS.toNanos(1));
    }
    assertThat(shared.read(pending)).isOne();
  }
}

package io.timewheel.internal.stats;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class LatenessRecorderTest {
  @Test
  void quantilesAreWithinAnEighth() {
    var recorder = new LatenessRecorder();
    LongStream.rangeClosed(1, 1000).forEach(i -> recorder.record(i * 1000, 0));
    var summary = new LatenessRecorder.Summary();
    summary.add(recorder, 0);
    assertThat(summary.quantile(0.5).toNanos()).isBetween(500_000L, 562_500L);
    assertThat(summary.quantile(0.99).toNanos()).isBetween(990_000L, 1_000_000L);
  }
}

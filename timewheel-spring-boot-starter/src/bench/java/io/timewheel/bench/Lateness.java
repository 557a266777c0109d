package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MINUTES;

import org.HdrHistogram.Histogram;

/**
 * Lateness from the intended time. Early starts are counted, since a histogram cannot hold them.
 */
final class Lateness {
  private final Histogram histogram = new Histogram(MINUTES.toNanos(10), 3);
  private long early;

  void record(long nanos) {
    early += nanos < 0 ? 1 : 0;
    histogram.recordValue(Math.max(0, nanos));
  }

  double millisAt(double percentile) {
    return histogram.getValueAtPercentile(percentile) / 1e6;
  }

  void print() {
    Scenario.figure("p50 late, ms", millisAt(50));
    Scenario.figure("p90 late, ms", millisAt(90));
    Scenario.figure("p99 late, ms", millisAt(99));
    Scenario.figure("max late, ms", histogram.getMaxValue() / 1e6);
    Scenario.figure("early", (double) early);
  }
}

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

  void print() {
    Scenario.figure("p50 late, ms", histogram.getValueAtPercentile(50) / 1e6);
    Scenario.figure("p99 late, ms", histogram.getValueAtPercentile(99) / 1e6);
    Scenario.figure("max late, ms", histogram.getMaxValue() / 1e6);
    Scenario.figure("early", (double) early);
  }
}

package io.timewheel.internal.stats;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.Arrays;

/**
 * How late tasks started: running totals, and histograms of this half-minute and the one before.
 * Windows turn over when something is recorded, so an idle timer needs no wake-up for it. Not
 * thread-safe.
 */
public final class LatenessRecorder {
  private static final long WINDOW_NANOS = SECONDS.toNanos(30);
  private static final int PRECISION_BITS = 3;

  private Window current = new Window();
  private Window previous = new Window();
  private long count;
  private double totalNanos;

  public void record(long lateNanos, long nowNanos) {
    Window window = current;
    if (nowNanos >= window.end) {
      window = previous;
      previous = current;
      current = window;
      window.restart(nowNanos - nowNanos % WINDOW_NANOS + WINDOW_NANOS);
    }
    long late = Math.max(0, lateNanos);
    window.counts[binOf(late)]++;
    window.max = Math.max(window.max, late);
    count++;
    totalNanos += (double) late;
  }

  /** Each power of two is cut into eight bins. */
  private static int binOf(long nanos) {
    int dropped = Math.max(0, 63 - Long.numberOfLeadingZeros(nanos) - PRECISION_BITS);
    return (dropped << PRECISION_BITS) + (int) (nanos >>> dropped);
  }

  private static long topOf(int bin) {
    int dropped = Math.max(0, (bin >>> PRECISION_BITS) - 1);
    return ((bin - ((long) dropped << PRECISION_BITS) + 1) << dropped) - 1;
  }

  private static final class Window {
    final int[] counts = new int[binOf(Long.MAX_VALUE) + 1];
    long end;
    long max;

    /** Windows are reused, so that firing a timer cannot fail for want of memory. */
    void restart(long newEnd) {
      Arrays.fill(counts, 0);
      end = newEnd;
      max = 0;
    }
  }

  /** The sum of several recorders. */
  public static final class Summary {
    private final long[] counts = new long[binOf(Long.MAX_VALUE) + 1];
    private long recent;
    private long max;
    private long count;
    private double totalNanos;

    void add(LatenessRecorder recorder, long nowNanos) {
      count += recorder.count;
      totalNanos += recorder.totalNanos;
      add(recorder.previous, nowNanos);
      add(recorder.current, nowNanos);
    }

    private void add(Window window, long nowNanos) {
      if (nowNanos - window.end < WINDOW_NANOS) {
        for (int bin = 0; bin < counts.length; bin++) {
          counts[bin] += window.counts[bin];
          recent += window.counts[bin];
        }
        max = Math.max(max, window.max);
      }
    }

    public long recentCount() {
      return recent;
    }

    public Duration recentMax() {
      return Duration.ofNanos(max);
    }

    public long totalCount() {
      return count;
    }

    public double totalSeconds() {
      return totalNanos / 1e9;
    }

    public Duration quantile(double fraction) {
      long rank = (long) Math.ceil(recent * fraction);
      int bin = 0;
      for (long seen = counts[0]; seen < rank; seen += counts[bin]) {
        bin++;
      }
      return Duration.ofNanos(Math.min(topOf(bin), max));
    }
  }
}

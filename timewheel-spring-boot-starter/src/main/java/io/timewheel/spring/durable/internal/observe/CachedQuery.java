package io.timewheel.spring.durable.internal.observe;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.spring.durable.internal.model.Outage;
import java.time.Duration;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A query for callers that must stay quick. It runs on a thread of its own, one at a time and only
 * when its result is wanted, and a result is kept for a multiple of the time that it took.
 */
final class CachedQuery<T> {
  /** For the first result, and the least time after which a query is taken to hang. */
  static final Duration MAX_WAIT = Duration.ofSeconds(1);

  private static final long MAX_AGE_NANOS = MINUTES.toNanos(1);

  /** So that the gauges of one scrape share a result, however quick it was. */
  private static final long MIN_AGE_NANOS = MILLISECONDS.toNanos(100);

  /** A query that takes this many times as long as the one before is taken to hang. */
  private static final int HANG_FACTOR = 3;

  private final Supplier<T> query;
  private final Duration wait;
  private final int keepFactor;
  private final boolean restsAfterFailure;
  private final Outage outage;
  private final ThreadFactory threads;

  private @Nullable T latest;
  private @Nullable Long succeededAt;
  private long staleAt = System.nanoTime();
  private long lastTookNanos;
  private boolean running;
  private long startedAt;
  private boolean hasEnded;
  private boolean expired;

  /**
   * What is known.
   *
   * @param value null if the last query failed, or none has ended
   * @param age the time since the last query that succeeded, or null if none has
   */
  record Result<T>(@Nullable T value, @Nullable Duration age, boolean hangs) {}

  /**
   * Callers wait for a query until it has run for {@code wait}, and then take the last result.
   *
   * @param activity completes "Cannot ..."
   * @param restsAfterFailure whether a failure is kept as long as a result would be
   */
  CachedQuery(
      String activity,
      Supplier<T> query,
      Duration wait,
      int keepFactor,
      boolean restsAfterFailure,
      ThreadFactory threads) {
    this.outage = new Outage(activity);
    this.restsAfterFailure = restsAfterFailure;
    this.query = query;
    this.wait = wait;
    this.keepFactor = keepFactor;
    this.threads = threads;
  }

  synchronized Result<T> get() {
    if (!running && (expired || System.nanoTime() - staleAt >= 0)) {
      startedAt = System.nanoTime();
      threads.newThread(this::run).start();
      running = true;
      expired = false;
    }
    waitUntil(startedAt + (hasEnded ? wait : MAX_WAIT).toNanos());
    long now = System.nanoTime();
    return new Result<>(
        latest,
        succeededAt == null ? null : Duration.ofNanos(now - succeededAt),
        running && now - startedAt >= Math.max(MAX_WAIT.toNanos(), HANG_FACTOR * lastTookNanos));
  }

  /** The last result is out of date, and so is that of a query in progress. */
  synchronized void expire() {
    expired = true;
  }

  private synchronized void waitUntil(long deadline) {
    try {
      while (running && deadline - System.nanoTime() > 0) {
        NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    var value = new AtomicReference<@Nullable T>();
    try {
      outage.attempt(() -> value.set(query.get()));
    } finally {
      end(value.get());
    }
  }

  private synchronized void end(@Nullable T value) {
    long now = System.nanoTime();
    latest = value;
    running = false;
    hasEnded = true;
    long took = now - startedAt;
    long keep = Math.min(keepFactor * took, MAX_AGE_NANOS);
    if (value == null) {
      lastTookNanos = 0;
      staleAt = now + Math.max(MAX_WAIT.toNanos(), restsAfterFailure ? keep : 0);
    } else {
      succeededAt = now;
      lastTookNanos = took;
      staleAt = now + Math.max(MIN_AGE_NANOS, keep);
    }
    notifyAll();
  }
}

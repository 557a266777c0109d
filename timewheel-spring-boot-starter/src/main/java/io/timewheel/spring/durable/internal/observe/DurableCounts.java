package io.timewheel.spring.durable.internal.observe;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.DurableTimers.Counts;
import io.timewheel.spring.durable.internal.handler.Handlers;
import io.timewheel.spring.durable.internal.model.OwnThreads;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The counts of durable timers, for callers that must stay quick. Counting reads the whole table,
 * so a result is kept twenty times as long as it took, and nobody waits more than a second for one.
 */
public final class DurableCounts {
  private static final long PATIENCE_NANOS = SECONDS.toNanos(1);
  private static final long MAX_AGE_NANOS = MINUTES.toNanos(1);

  /** So that the gauges of one scrape share a count, however quick it was. */
  private static final long MIN_AGE_NANOS = MILLISECONDS.toNanos(100);

  /** A count that takes this many times as long as the one before is taken to hang. */
  private static final int HANG_FACTOR = 3;

  private final Supplier<@Nullable DurableTimers> timers;
  private final Handlers handlers;
  private final ThreadFactory threads;

  private @Nullable SortedMap<String, Counts> latest;
  private @Nullable Long countedAt;
  private long staleAt = System.nanoTime();
  private long lastTookNanos;
  private boolean counting;
  private long countingSince;

  /**
   * What is known of the counts.
   *
   * @param byName null if the latest attempt to count failed or hangs
   * @param age the time since the last count that succeeded, or null if none has
   */
  public record Reading(@Nullable SortedMap<String, Counts> byName, @Nullable Duration age) {
    /** The counts of all names together. */
    public @Nullable Counts total() {
      return byName == null ? null : sum(byName.values());
    }
  }

  /** The supplier gives null if the application has no durable timers. */
  public DurableCounts(
      Supplier<@Nullable DurableTimers> timers, Handlers handlers, OwnThreads threads) {
    this.timers = timers;
    this.handlers = handlers;
    this.threads = threads.daemonsNamed("counts");
  }

  /** Adds up the counts of some names. */
  public static Counts sum(Collection<Counts> counts) {
    return new Counts(
        counts.stream().mapToLong(Counts::pending).sum(),
        counts.stream().mapToLong(Counts::overdue).sum(),
        counts.stream().mapToLong(Counts::parked).sum());
  }

  /**
   * The names that have a handler here, which every reading has. This does not use the database.
   */
  public Set<String> handledNames() {
    return handlers.names();
  }

  /** Null if durable timers are not set up. */
  public @Nullable Reading read() {
    DurableTimers counted = timers.get();
    if (counted == null || !counted.isSetUp()) {
      return null;
    }
    Thread counter = countIfStale(counted);
    if (counter != null) {
      try {
        NANOSECONDS.timedJoin(counter, PATIENCE_NANOS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
    return current();
  }

  private synchronized @Nullable Thread countIfStale(DurableTimers counted) {
    long start = System.nanoTime();
    if (counting || start - staleAt < 0) {
      return null;
    }
    Thread counter = threads.newThread(() -> count(counted));
    counter.start();
    counting = true;
    countingSince = start;
    return counter;
  }

  private synchronized Reading current() {
    long now = System.nanoTime();
    boolean hangs =
        counting && now - countingSince >= Math.max(PATIENCE_NANOS, HANG_FACTOR * lastTookNanos);
    return new Reading(
        hangs ? null : latest, countedAt == null ? null : Duration.ofNanos(now - countedAt));
  }

  private void count(DurableTimers counted) {
    SortedMap<String, Counts> counts = null;
    try {
      SortedMap<String, Counts> found = new TreeMap<>(counted.countsByName());
      handlers.names().forEach(name -> found.putIfAbsent(name, new Counts(0, 0, 0)));
      counts = Collections.unmodifiableSortedMap(found);
    } catch (RuntimeException failure) {
      LogFactory.getLog(DurableTimers.class).debug("Cannot count the durable timers", failure);
    } finally {
      record(counts);
    }
  }

  private synchronized void record(@Nullable SortedMap<String, Counts> counts) {
    long end = System.nanoTime();
    latest = counts;
    counting = false;
    if (counts == null) {
      lastTookNanos = 0;
      staleAt = end + PATIENCE_NANOS;
    } else {
      countedAt = end;
      lastTookNanos = end - countingSince;
      staleAt = end + Math.max(MIN_AGE_NANOS, Math.min(20 * lastTookNanos, MAX_AGE_NANOS));
    }
  }
}

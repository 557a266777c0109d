package io.timewheel.spring.durable.internal.observe;

import io.timewheel.spring.durable.internal.handler.Handlers;
import io.timewheel.spring.durable.internal.model.OwnThreads;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * The figures of the durable timers, for the endpoint and the gauges. It is told when durable
 * timers come into use, so asking it never switches them on.
 */
public final class DurableMonitor {
  /** Long enough for the census of a small table, which is then as fresh as the rest. */
  private static final Duration CENSUS_WAIT = Duration.ofMillis(100);

  private final Handlers handlers;
  private final CompletableFuture<FigureReader> reader = new CompletableFuture<>();
  private final CachedQuery<Activity> activity;
  private final CachedQuery<Census> census;
  private volatile Set<String> storedNames = Set.of();

  /**
   * What is known.
   *
   * @param figures null while the database fails or hangs
   * @param age the time since it was last read, or null if it never was
   * @param censusAge the same for the figures that need the whole table
   */
  public record Reading(
      @Nullable DurableFigures figures, @Nullable Duration age, @Nullable Duration censusAge) {}

  /** Creates a monitor that has nothing to read yet. */
  public DurableMonitor(Handlers handlers, OwnThreads threads) {
    this.handlers = handlers;
    ThreadFactory counters = threads.daemonsNamed("counts");
    this.activity =
        new CachedQuery<>(
            "read the figures of the durable timers",
            () -> reader.join().activity(storedNames),
            CachedQuery.MAX_WAIT,
            5,
            /* restsAfterFailure= */ false,
            counters);
    this.census =
        new CachedQuery<>(
            "count the durable timers",
            this::takeCensus,
            CENSUS_WAIT,
            20,
            /* restsAfterFailure= */ true,
            counters);
  }

  /** Says that durable timers are in use, and how to read them. */
  public void attach(FigureReader source) {
    reader.complete(source);
  }

  /** Runs an action when durable timers come into use, or now if they are. */
  public void whenAttached(Runnable action) {
    var unused = reader.thenRun(action);
  }

  /** Reads on the caller's thread, with no cache. Null if durable timers are not in use. */
  public @Nullable FigureReader reader() {
    return reader.isDone() ? reader.join() : null;
  }

  /** The handlers of this instance. They need no database. */
  public Handlers handlers() {
    return handlers;
  }

  /** Null if durable timers are not in use. */
  public @Nullable Reading read() {
    if (reader() == null) {
      return null;
    }
    CachedQuery.Result<Census> counted = census.get();
    CachedQuery.Result<Activity> current = activity.get();
    return new Reading(
        current.value() == null || current.hangs()
            ? null
            : new DurableFigures(current.value(), counted.value()),
        current.age(),
        counted.age());
  }

  /** Makes the next reading show a change that was just made. */
  public void expire() {
    activity.expire();
    census.expire();
  }

  private Census takeCensus() {
    Census taken = reader.join().census();
    Set<String> before = storedNames;
    storedNames = taken.timers().keySet();
    if (!before.containsAll(storedNames)) {
      activity.expire();
    }
    return taken;
  }
}

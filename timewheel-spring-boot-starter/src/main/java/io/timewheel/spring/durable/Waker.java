package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.timewheel.KeyedTimers;
import io.timewheel.WheelScheduledExecutor;
import io.timewheel.WheelTimer;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Wakes the engine when a stored timer is due, instead of at its next poll. Timers set here are
 * known at commit, and those set elsewhere from a look at the table once a second. Wake-ups fall on
 * a grid of 10 ms, so a crowd of timers shares one query.
 */
final class Waker implements AutoCloseable {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);
  private static final long GRID_MILLIS = 10;
  private static final Duration LOOK_EVERY = Duration.ofSeconds(1);
  private static final Duration HORIZON = Duration.ofSeconds(2);
  private static final int MAX_ROWS = 1000;

  private final TimerTable table;

  /**
   * Not the application's scheduler, whose workers may be busy. One of the two can wait for SQL.
   */
  private final WheelScheduledExecutor wheel =
      WheelTimer.builder().name("timewheel-durable-waker").workers(2).daemon(true).buildExecutor();

  private final KeyedTimers<Long> wakeUps;
  private volatile Runnable engine = () -> {};
  private boolean failing;

  Waker(TimerTable table) {
    this.table = table;
    this.wakeUps = wheel.keyed("wake-ups", this::wake);
  }

  void start(Runnable wakeEngine) {
    engine = wakeEngine;
    var unused =
        wheel.scheduleWithFixedDelay(this::lookAhead, 0, LOOK_EVERY.toMillis(), MILLISECONDS);
  }

  /** Does nothing for a time that a later look at the table will find. */
  void wakeAt(Instant dueAt) {
    Instant now = Instant.now();
    if (dueAt.isBefore(now.plus(HORIZON))) {
      long millis = Math.max(dueAt.toEpochMilli(), now.toEpochMilli());
      arm(millis - millis % GRID_MILLIS + GRID_MILLIS);
    }
  }

  @Override
  public void close() {
    wheel.shutdownNow();
  }

  private void arm(long epochMillis) {
    try {
      wakeUps.schedule(
          epochMillis, Duration.between(Instant.now(), Instant.ofEpochMilli(epochMillis)));
    } catch (RejectedExecutionException closed) {
      logger.debug("No wake-up after shutdown; the timer is stored", closed);
    }
  }

  /**
   * The engine compares with the wall clock, so a wake-up that is early by it would find nothing.
   */
  private void wake(long epochMillis) {
    if (System.currentTimeMillis() < epochMillis) {
      arm(epochMillis);
    } else {
      engine.run();
    }
  }

  private void lookAhead() {
    Instant horizon = Instant.now().plus(HORIZON);
    try {
      List<Instant> times = table.dueBy(horizon, MAX_ROWS);
      failing = false;
      times.forEach(this::wakeAt);
      if (times.size() == MAX_ROWS) {
        // There are more than we saw: keep waking until the horizon.
        Instant from = Collections.max(List.of(times.get(MAX_ROWS - 1), Instant.now()));
        Stream.iterate(from, horizon::isAfter, time -> time.plusMillis(GRID_MILLIS))
            .forEach(this::wakeAt);
      }
    } catch (RuntimeException failure) {
      if (!failing && !wheel.isShutdown()) {
        logger.warn("Cannot read the durable timers; trying again every second", failure);
      }
      failing = true;
    }
  }
}

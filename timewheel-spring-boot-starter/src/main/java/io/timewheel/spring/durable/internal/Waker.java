package io.timewheel.spring.durable.internal;

import io.timewheel.KeyedTimers;
import io.timewheel.WheelScheduledExecutor;
import io.timewheel.spring.durable.DurableTimers;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Reports a queue at the time that one of its timers is due. Timers set here are known at commit,
 * and those set elsewhere from a regular look at the store. Wake-ups fall on a grid of 5 ms, so a
 * crowd of timers shares one claim.
 */
final class Waker {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);
  private static final long GRID_MILLIS = 5;
  private static final int MAX_ROWS = 1000;

  private final ClaimStore store;
  private final Handlers handlers;
  private final InstantSource clock;
  private final Duration horizon;
  private final Consumer<TimerQueue> onDue;
  private final KeyedTimers<Due> wakeUps;
  private final Outage outage = new Outage("read the durable timers");

  Waker(
      ClaimStore store,
      Handlers handlers,
      Timing timing,
      WheelScheduledExecutor wheel,
      Consumer<TimerQueue> onDue) {
    this.store = store;
    this.handlers = handlers;
    this.clock = timing.clock();
    this.horizon = timing.look().multipliedBy(2);
    this.onDue = onDue;
    // The wheel runs on elapsed time, so a wake-up that is early by the clock is set again.
    this.wakeUps = wheel.keyed("wake-ups", this::wakeAt);
  }

  /** Does nothing for a name that is not handled here, or a time that a later look will find. */
  void wakeAt(Due due) {
    Instant now = clock.instant();
    if (!handlers.names().contains(due.queue().name())) {
      return;
    }
    if (!due.at().isAfter(now)) {
      onDue.accept(due.queue());
    } else if (due.at().isBefore(now.plus(horizon))) {
      long millis = due.at().toEpochMilli();
      Instant mark = Instant.ofEpochMilli(millis - millis % GRID_MILLIS + GRID_MILLIS);
      try {
        wakeUps.schedule(new Due(due.queue(), mark), Duration.between(now, mark));
      } catch (RejectedExecutionException closed) {
        logger.debug("No wake-up after shutdown; the timer is stored", closed);
      }
    }
  }

  void lookAhead() {
    outage.attempt(
        () -> {
          Instant end = clock.instant().plus(horizon);
          store.dueBy(handlers.names(), end, MAX_ROWS).stream()
              .collect(
                  Collectors.groupingBy(
                      Due::queue, Collectors.mapping(Due::at, Collectors.toList())))
              .forEach((queue, times) -> wakeAtAll(queue, times, end));
        });
  }

  private void wakeAtAll(TimerQueue queue, List<Instant> times, Instant end) {
    Instant now = clock.instant();
    Stream<Instant> unseen = Stream.empty();
    if (times.size() == MAX_ROWS) {
      // There are more than we saw: keep waking until the horizon.
      Instant last = Collections.max(List.of(Collections.max(times), now));
      unseen = Stream.iterate(last, end::isAfter, time -> time.plusMillis(GRID_MILLIS));
    }
    Stream.concat(times.stream(), unseen)
        .map(time -> time.isBefore(now) ? now : time)
        .distinct()
        .forEach(time -> wakeAt(new Due(queue, time)));
  }
}

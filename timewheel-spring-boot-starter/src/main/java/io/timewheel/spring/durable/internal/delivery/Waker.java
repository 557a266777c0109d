package io.timewheel.spring.durable.internal.delivery;

import io.timewheel.KeyedTimers;
import io.timewheel.WheelScheduledExecutor;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.handler.Handlers;
import io.timewheel.spring.durable.internal.model.ClaimStore;
import io.timewheel.spring.durable.internal.model.Due;
import io.timewheel.spring.durable.internal.model.Outage;
import io.timewheel.spring.durable.internal.model.Timing;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Reports a queue at the time that its first timer is due. That time is known from a commit here,
 * from the last claim, or from a regular look at the store. Wake-ups fall on a grid of 5 ms, so a
 * crowd of timers shares one claim.
 */
final class Waker {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);
  private static final long GRID_MILLIS = 5;

  private final ClaimStore store;
  private final Handlers handlers;
  private final InstantSource clock;
  private final Duration horizon;
  private final Consumer<Due> onDue;
  private final KeyedTimers<Due> wakeUps;
  private final Outage outage = new Outage("read the durable timers");

  /** {@code onDue} is given a queue, and the time from which its timers are to be claimed. */
  Waker(
      ClaimStore store,
      Handlers handlers,
      Timing timing,
      WheelScheduledExecutor wheel,
      Consumer<Due> onDue) {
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
      // From a little earlier, for the timers that others have set since the last look.
      onDue.accept(new Due(due.queue(), due.at().minus(horizon)));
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

  /** {@code onOverdue} is first told of each queue whose first timer is already due. */
  void lookAhead(Consumer<Due> onOverdue) {
    outage.attempt(
        () -> {
          List<Due> heads =
              store.run(
                  rows -> rows.claims().heads(handlers.names(), clock.instant().plus(horizon)));
          for (Due head : heads) {
            if (!head.at().isAfter(clock.instant())) {
              onOverdue.accept(head);
            }
            wakeAt(head);
          }
        });
  }
}

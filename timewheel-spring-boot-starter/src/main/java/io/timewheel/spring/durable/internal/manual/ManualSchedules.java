package io.timewheel.spring.durable.internal.manual;

import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.internal.handler.DeclaredSchedule;
import io.timewheel.spring.durable.internal.handler.Handlers;
import io.timewheel.spring.durable.internal.model.Arming;
import io.timewheel.spring.durable.internal.model.Recurrence;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerState;
import io.timewheel.spring.durable.internal.model.TimerStore;
import java.time.Clock;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Keeps the timers of {@link DurableScheduled} methods in step with manual time. Tests share a
 * context whose time only goes on, while they roll back or empty the table.
 */
final class ManualSchedules {
  private final TimerStore store;
  private final Handlers handlers;
  private final Clock clock;

  /** The names whose timers are missing on purpose. */
  private final Set<String> cancelled = ConcurrentHashMap.newKeySet();

  /** One object, so that a transaction has it once however often time advances. */
  private final TransactionSynchronization skipAfterRollback = onRollback(this::skipPastRuns);

  /** No run is owed for this time or an earlier one. A stall leaves it behind the clock. */
  private volatile Instant caughtUpTo;

  ManualSchedules(TimerStore store, Handlers handlers, Clock clock) {
    this.store = store;
    this.handlers = handlers;
    this.clock = clock;
    this.caughtUpTo = clock.instant();
  }

  /**
   * Stores the timers that a test has deleted, and prepares for the rollback of its transaction.
   */
  void beforeAdvance() {
    register(skipAfterRollback);
    Instant now = clock.instant();
    Instant from = Collections.min(List.of(caughtUpTo, now));
    declared()
        .forEach(
            (id, recurrence) -> {
              if (!cancelled.contains(id.name()) && find(id).isEmpty()) {
                Arming first = Arming.withoutPayload(id, recurrence.nextAfter(from));
                store.write(rows -> rows.timers().putRecurring(first, recurrence, now), () -> {});
              }
            });
  }

  /** Notes that everything due by now has run. */
  void caughtUp() {
    caughtUpTo = clock.instant();
  }

  /** Keeps a cancelled timer from being stored again, unless the cancel is rolled back. */
  void cancelled(TimerId id) {
    if (id.key().equals(DurableScheduled.KEY) && cancelled.add(id.name())) {
      register(onRollback(() -> cancelled.remove(id.name())));
    }
  }

  /** A rollback has given the timers due times that the clock has since passed. */
  private void skipPastRuns() {
    Instant now = clock.instant();
    caughtUpTo = now;
    declared()
        .forEach(
            (id, recurrence) -> {
              if (find(id)
                  .filter(state -> state.status() == Status.WAITING && !state.dueAt().isAfter(now))
                  .isPresent()) {
                store.put(List.of(Arming.withoutPayload(id, recurrence.nextAfter(now))), () -> {});
              }
            });
  }

  private Map<TimerId, Recurrence> declared() {
    Map<TimerId, Recurrence> declared = new HashMap<>();
    for (String name : handlers.names()) {
      DeclaredSchedule schedule = handlers.get(name).schedule;
      if (schedule != null) {
        declared.put(TimerId.of(name, DurableScheduled.KEY), schedule.recurrence(clock));
      }
    }
    return declared;
  }

  private Optional<TimerState> find(TimerId id) {
    return store.read(rows -> rows.timers().find(id));
  }

  private static void register(TransactionSynchronization callback) {
    if (TransactionSynchronizationManager.isActualTransactionActive()
        && TransactionSynchronizationManager.isSynchronizationActive()) {
      TransactionSynchronizationManager.registerSynchronization(callback);
    }
  }

  private static TransactionSynchronization onRollback(Runnable step) {
    return new TransactionSynchronization() {
      @Override
      public void afterCompletion(int status) {
        if (status == STATUS_ROLLED_BACK) {
          step.run();
        }
      }
    };
  }
}

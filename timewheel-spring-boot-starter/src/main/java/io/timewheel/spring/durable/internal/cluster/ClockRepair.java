package io.timewheel.spring.durable.internal.cluster;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.handler.Handlers;
import io.timewheel.spring.durable.internal.model.Due;
import io.timewheel.spring.durable.internal.model.DueTimes;
import io.timewheel.spring.durable.internal.model.Recurrence;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerQueue;
import io.timewheel.spring.durable.internal.model.TimerState;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Brings a recurring timer back to its schedule after a clock that was ahead has given it its time.
 * Such a timer says that it was planned in the future. A time that a caller has set is left alone.
 */
public final class ClockRepair {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final Handlers handlers;
  private final InstantSource clock;
  private final Consumer<Due> onMoved;

  /**
   * The times that timers were moved to. An instance whose clock is still ahead runs them at once,
   * so each is left alone until then, and runs no more often than its schedule says.
   */
  private final Map<TimerId, Instant> movedTo = new HashMap<>();

  /** {@code onMoved} is told each new time. */
  public ClockRepair(Handlers handlers, InstantSource clock, Consumer<Due> onMoved) {
    this.handlers = handlers;
    this.clock = clock;
    this.onMoved = onMoved;
  }

  /**
   * Repairs the timers of the names that are handled here. Calls must not overlap.
   *
   * @param witness the time by another clock. Without it, an instance whose own clock is behind
   *     would move every timer into the past
   */
  public boolean repair(Rows rows, Instant witness) {
    Instant now = clock.instant();
    movedTo.values().removeIf(now::isAfter);
    Map<TimerId, TimerState> suspects =
        rows.timers()
            .plannedAfter(Collections.max(List.of(now, witness)).plus(DueTimes.CLOCK_SKEW));
    suspects
        .keySet()
        .removeIf(id -> movedTo.containsKey(id) || !handlers.names().contains(id.name()));
    Map<TimerId, TimerState> repaired = new HashMap<>();
    rows.claims()
        .lock(suspects.keySet())
        .forEach(
            (id, state) -> {
              Instant right = state.equals(suspects.get(id)) ? rightTime(state, now) : null;
              if (right != null) {
                repaired.put(id, state.freshAt(right, now, state.lastError()));
              }
            });
    rows.claims().release(repaired);
    repaired.forEach(
        (id, state) -> {
          movedTo.put(id, state.dueAt());
          onMoved.accept(new Due(new TimerQueue(id.name(), Status.WAITING), state.dueAt()));
          logger.warn(
              "Durable timer "
                  + id
                  + " was set to "
                  + requireNonNull(suspects.get(id)).dueAt()
                  + " by a clock that was ahead, and is now due at "
                  + state.dueAt());
        });
    return !repaired.isEmpty();
  }

  /** Null if the time can stay. A run that was merely made early is not made a second time. */
  private static @Nullable Instant rightTime(TimerState state, Instant now) {
    Recurrence recurrence = Recurrence.parse(requireNonNull(state.recurrence()));
    Instant next = recurrence.nextAfter(now);
    boolean hasRun = state.succeededAt() != null || state.lastError() != null;
    return state.dueAt().isAfter(hasRun ? recurrence.nextAfter(next) : next) ? next : null;
  }
}

package io.timewheel.spring.durable.internal.model;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.DurableRun;
import io.timewheel.spring.durable.DurableTimer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The result of writing endings to the store.
 *
 * @param left the claims that are not over, because another transaction has locked their rows.
 *     Their endings must be written later
 * @param released the new states of the timers that are still stored
 * @param lost the claims that were no longer there
 */
public record Settlement(Set<TimerId> left, Map<TimerId, TimerState> released, Set<TimerId> lost) {

  /** Ends the claims that are not locked, and finds out which of the others are lost. */
  public static Settlement write(Rows rows, Map<TimerId, Ending> endings, Instant now) {
    Settlement written = writeUnlocked(rows, endings, now);
    Map<TimerId, TimerState> stored = rows.claims().find(written.left);
    Set<TimerId> left = new HashSet<>();
    Set<TimerId> lost = new HashSet<>();
    for (TimerId id : written.left) {
      TimerState state = stored.get(id);
      Holder holder = requireNonNull(endings.get(id)).holder();
      (state != null && holder.isSameAs(state.holder()) ? left : lost).add(id);
    }
    return new Settlement(left, written.released, lost);
  }

  /**
   * Ends the claims that are still there and not locked, and leaves all others. It waits for no
   * timer's row.
   */
  public static Settlement writeUnlocked(Rows rows, Map<TimerId, Ending> endings, Instant now) {
    Map<TimerId, Ending> left = new HashMap<>(endings);
    List<DurableRun> runs = new ArrayList<>();
    for (TimerId id : rows.claims().deleteIfPlain(succeeded(endings))) {
      addRun(runs, requireNonNull(left.remove(id)));
    }

    Map<TimerId, TimerState> released = new HashMap<>();
    Set<TimerId> deleted = new HashSet<>();
    for (var locked : rows.claims().lock(left.keySet()).entrySet()) {
      TimerId id = locked.getKey();
      Ending ending = requireNonNull(left.get(id));
      if (!ending.holder().isSameAs(locked.getValue().holder())) {
        continue;
      }
      if (ending.outcomeByReceipt() != null
          && rows.receipts().takeOrForbid(id, ending.holder(), now)) {
        ending = Ending.of(ending.holder(), ending.outcomeByReceipt());
      }
      left.remove(id);
      addRun(runs, ending);
      TimerState next = ending.outcome().applyTo(locked.getValue(), now);
      if (next == null) {
        deleted.add(id);
      } else {
        released.put(id, next);
      }
    }
    rows.claims().delete(deleted);
    rows.claims().release(released);
    runs.sort(Comparator.comparing(DurableRun::started));
    rows.runs().add(runs);
    return new Settlement(left.keySet(), released, Set.of());
  }

  /** When the released timers can be claimed again. */
  public List<Due> dueAgain() {
    List<Due> due = new ArrayList<>();
    released.forEach(
        (id, state) -> {
          if (state.status() != Status.PARKED) {
            due.add(new Due(new TimerQueue(id.name(), state.status()), state.dueAt()));
          }
        });
    return due;
  }

  /** The timers that this has parked. */
  public List<DurableTimer> parked() {
    return released.entrySet().stream()
        .filter(entry -> entry.getValue().status() == Status.PARKED)
        .map(entry -> entry.getValue().describe(entry.getKey()))
        .toList();
  }

  private static List<Map.Entry<TimerId, Holder>> succeeded(Map<TimerId, Ending> endings) {
    List<Map.Entry<TimerId, Holder>> claims = new ArrayList<>(endings.size());
    endings.forEach(
        (id, ending) -> {
          if (ending.outcome() instanceof Outcome.Done && ending.outcomeByReceipt() == null) {
            claims.add(Map.entry(id, ending.holder()));
          }
        });
    return claims;
  }

  private static void addRun(List<DurableRun> runs, Ending ending) {
    if (ending.run() != null) {
      runs.add(ending.run());
    }
  }
}

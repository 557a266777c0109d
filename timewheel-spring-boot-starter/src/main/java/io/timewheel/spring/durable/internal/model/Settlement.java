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
 * @param ended the claims that are over. The others have a row that another transaction has locked,
 *     and their endings must be written later
 * @param released the new states of the timers that are still stored
 * @param lost the ended claims that were no longer there
 */
public record Settlement(Set<TimerId> ended, Map<TimerId, TimerState> released, Set<TimerId> lost) {

  /** Ends the claims that are not locked, and finds out which of the others are lost. */
  public static Settlement write(Rows rows, Map<TimerId, Ending> endings, Instant now) {
    Settlement written = writeUnlocked(rows, endings, now);
    Set<TimerId> lost = new HashSet<>(endings.keySet());
    lost.removeAll(written.ended);
    rows.claims()
        .find(lost)
        .forEach(
            (id, state) -> {
              if (requireNonNull(endings.get(id)).holder().isSameAs(state.holder())) {
                lost.remove(id);
              }
            });
    written.ended.addAll(lost);
    return new Settlement(written.ended, written.released, lost);
  }

  /** Ends the claims that are still there and not locked. It waits for no timer's row. */
  public static Settlement writeUnlocked(Rows rows, Map<TimerId, Ending> endings, Instant now) {
    Set<TimerId> ended = deletePlain(rows, endings);
    List<DurableRun> runs = new ArrayList<>();
    ended.forEach(id -> addRun(runs, requireNonNull(endings.get(id))));

    Set<TimerId> rest = new HashSet<>(endings.keySet());
    rest.removeAll(ended);
    Map<TimerId, TimerState> released = new HashMap<>();
    Set<TimerId> deleted = new HashSet<>();
    for (var locked : rows.claims().lock(rest).entrySet()) {
      TimerId id = locked.getKey();
      Ending ending = requireNonNull(endings.get(id));
      if (!ending.holder().isSameAs(locked.getValue().holder())) {
        continue;
      }
      if (ending.outcomeByReceipt() != null
          && rows.receipts().takeOrForbid(id, ending.holder(), now)) {
        ending = Ending.of(ending.holder(), ending.outcomeByReceipt());
      }
      ended.add(id);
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
    return new Settlement(ended, released, Set.of());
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

  private static Set<TimerId> deletePlain(Rows rows, Map<TimerId, Ending> endings) {
    Map<Holder, List<TimerId>> done = new HashMap<>();
    endings.forEach(
        (id, ending) -> {
          if (ending.outcome() instanceof Outcome.Done && ending.outcomeByReceipt() == null) {
            done.computeIfAbsent(ending.holder(), first -> new ArrayList<>()).add(id);
          }
        });
    Set<TimerId> deleted = new HashSet<>();
    done.forEach((holder, ids) -> deleted.addAll(rows.claims().deleteIfPlain(holder, ids)));
    return deleted;
  }

  private static void addRun(List<DurableRun> runs, Ending ending) {
    if (ending.run() != null) {
      runs.add(ending.run());
    }
  }
}

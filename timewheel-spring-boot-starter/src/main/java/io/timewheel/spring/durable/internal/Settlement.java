package io.timewheel.spring.durable.internal;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.DurableTimer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The result of writing outcomes to the store.
 *
 * @param ended the claims that are over. The others have a row that a caller's open transaction has
 *     locked, and their outcomes must be written later
 * @param released the new states of the timers that are still stored
 * @param lost the ended claims that the instance no longer held
 */
record Settlement(Set<TimerId> ended, Map<TimerId, TimerState> released, Set<TimerId> lost) {
  static Settlement write(
      ClaimStore.Transaction store, String instance, Map<TimerId, Outcome> outcomes) {
    Map<TimerId, TimerState> released = new HashMap<>();
    Set<TimerId> deleted = new HashSet<>();
    Set<TimerId> notLocked = new HashSet<>(outcomes.keySet());
    Set<TimerId> done = new HashSet<>(notLocked);
    done.removeIf(id -> !(outcomes.get(id) instanceof Outcome.Done));
    notLocked.removeAll(store.deleteIfPlain(instance, done));
    store
        .lockClaims(instance, notLocked)
        .forEach(
            (id, claimed) -> {
              notLocked.remove(id);
              TimerState next = requireNonNull(outcomes.get(id)).applyTo(claimed);
              if (next == null) {
                deleted.add(id);
              } else {
                released.put(id, next);
              }
            });
    store.delete(deleted);
    store.release(released);

    Set<TimerId> ended = new HashSet<>(outcomes.keySet());
    ended.removeAll(store.heldBy(instance, notLocked));
    notLocked.retainAll(ended);
    return new Settlement(ended, released, notLocked);
  }

  /** When the released timers can be claimed again. */
  List<Due> dueAgain() {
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
  List<DurableTimer> parked() {
    return released.entrySet().stream()
        .filter(entry -> entry.getValue().status() == Status.PARKED)
        .map(entry -> entry.getValue().describe(entry.getKey()))
        .toList();
  }
}

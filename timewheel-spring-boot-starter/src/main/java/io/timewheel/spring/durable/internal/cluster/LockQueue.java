package io.timewheel.spring.durable.internal.cluster;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.model.ClaimStore;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.Transactions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Waits in line for timers that delivery has skipped because they were locked.
 *
 * <p>While the application's transactions queue for a timer, as for an outbox with one key, each
 * hands the lock straight to the next. Only joining that queue ever gets it.
 */
public final class LockQueue {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  /** So that one long transaction does not cost the pool connections for all its time. */
  private static final int CALLS_FOR_A_SECOND_TRY = 10;

  private final ClaimStore store;
  private final Map<TimerId, Skipped> skipped = new ConcurrentHashMap<>();
  private final AtomicLong calls = new AtomicLong();

  private record Skipped(Consumer<Transactions> work, boolean waitedInVain) {}

  /** Only keeps its argument. */
  public LockQueue(ClaimStore store) {
    this.store = store;
  }

  /** Has the work done once with the timer's lock, in place of any earlier work for that timer. */
  public void add(TimerId id, Consumer<Transactions> work) {
    skipped.compute(id, (key, known) -> new Skipped(work, known != null && known.waitedInVain()));
  }

  /** Drops the work for a timer that has been dealt with after all. */
  public void remove(TimerId id) {
    skipped.remove(id);
  }

  /** Waits in turn for each timer that is still wanted, until a wait fails. */
  public void serve(Predicate<TimerId> wanted) {
    boolean triesAgain = calls.incrementAndGet() % CALLS_FOR_A_SECOND_TRY == 0;
    List<TimerId> ids = new ArrayList<>(skipped.keySet());
    Collections.shuffle(ids); // One that stays locked must not always come first.
    for (TimerId id : ids) {
      Skipped entry = skipped.get(id);
      if (entry != null && (triesAgain || !entry.waitedInVain()) && wanted.test(id)) {
        skipped.remove(id);
        try {
          store.onceLocked(id, entry.work());
        } catch (RuntimeException failure) {
          logger.debug("Gave up waiting for the lock of durable timer " + id, failure);
          skipped.put(id, new Skipped(entry.work(), /* waitedInVain= */ true));
          return;
        }
      }
    }
  }
}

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
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.dao.DataAccessException;

/**
 * Waits in line for timers that delivery has skipped because they were locked.
 *
 * <p>While the application's transactions queue for a timer, as for an outbox with one key, each
 * hands the lock straight to the next. Only joining that queue ever gets it.
 */
public final class LockQueue {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  /** So that one long transaction does not cost the pool a connection for all its time. */
  private static final int CALLS_OF_REST_AFTER_A_FAILURE = 10;

  private final ClaimStore store;
  private final Map<TimerId, Consumer<Transactions>> skipped = new ConcurrentHashMap<>();
  private int restingCalls;

  /** Only keeps its argument. */
  public LockQueue(ClaimStore store) {
    this.store = store;
  }

  /**
   * Has the work done once with the timer's lock. If the wait fails the work is dropped, so add it
   * whenever the timer is skipped.
   */
  public void add(TimerId id, Consumer<Transactions> work) {
    skipped.put(id, work);
  }

  /** Drops the work for a timer that has been dealt with after all. */
  public void remove(TimerId id) {
    skipped.remove(id);
  }

  /** Waits for each timer in turn, until a wait fails. Calls must not overlap. */
  public void serve() {
    if (restingCalls > 0) {
      restingCalls--;
      return;
    }
    List<TimerId> ids = new ArrayList<>(skipped.keySet());
    Collections.shuffle(ids); // One that stays locked must not always come first.
    try {
      for (TimerId id : ids) {
        Consumer<Transactions> work = skipped.remove(id);
        if (work != null) {
          store.onceLocked(id, work);
        }
      }
    } catch (DataAccessException failure) {
      logger.debug("Gave up waiting for a locked durable timer", failure);
      skipped.clear();
      restingCalls = CALLS_OF_REST_AFTER_A_FAILURE;
    }
  }
}

package io.timewheel.spring.durable.internal.model;

import io.timewheel.spring.durable.DurableTimers;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.dao.ConcurrencyFailureException;

/** Logs the first failure of something that is tried again and again, and then its recovery. */
public final class Outage {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final String activity;
  private final AtomicBoolean failing = new AtomicBoolean();

  /** The activity completes "Cannot ...". */
  public Outage(String activity) {
    this.activity = activity;
  }

  /** Returns whether the step succeeded. */
  public boolean attempt(Runnable step) {
    try {
      step.run();
    } catch (ConcurrencyFailureException lostRace) {
      logger.debug(
          "Lost a race to " + activity, lostRace); // Routine on a database with several writers.
      return false;
    } catch (RuntimeException failure) {
      if (failing.compareAndSet(false, true)) {
        logger.warn("Cannot " + activity + "; will keep trying", failure);
      }
      return false;
    }
    if (failing.compareAndSet(true, false)) {
      logger.info("Can " + activity + " again");
    }
    return true;
  }
}

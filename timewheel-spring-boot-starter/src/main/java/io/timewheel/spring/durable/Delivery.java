package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.github.kagkarlsson.scheduler.task.Execution;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.dao.DataAccessException;

/** Gives a claimed timer to its handler, and decides what becomes of it. */
final class Delivery {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);
  private static final Duration MAX_UNKNOWN_DELAY = Duration.ofMinutes(1);

  private static final int WRITE_TRIES = 10;

  private final Claims claims;
  private final Map<String, Handlers.Handler> handlers;
  private final DurableSettings settings;
  private final Waker waker;
  private final AtomicInteger running = new AtomicInteger();
  private final Set<String> unknownNames = ConcurrentHashMap.newKeySet();

  Delivery(
      Claims claims,
      Map<String, Handlers.Handler> handlers,
      DurableSettings settings,
      Waker waker) {
    this.claims = claims;
    this.handlers = handlers;
    this.settings = settings;
    this.waker = waker;
  }

  /** Runs the handler, and returns the step that records the outcome. */
  Runnable deliver(Execution claim, byte[] payload, BooleanSupplier shuttingDown) {
    Runnable outcome;
    int others;
    running.incrementAndGet();
    try {
      outcome = attempt(claim, payload, shuttingDown);
    } finally {
      others = running.decrementAndGet();
    }
    return () -> {
      record(outcome, shuttingDown);
      // The engine refills only when half its threads are free, which slow handlers can prevent.
      if (others > settings.threads() / 2) {
        waker.wakeAt(Instant.now());
      }
    };
  }

  /**
   * Deals with a claim that has gone silent. The first sighting only gives its owner a last chance,
   * since an outage or a locked row silences the living too.
   */
  void recover(Execution silent) {
    Instant suspected = silent.lastSuccess;
    if (suspected == null || suspected.isBefore(silent.lastHeartbeat)) {
      claims.suspect(silent);
    } else if (suspected
        .plus(Engine.HEARTBEAT.multipliedBy(3).dividedBy(2))
        .isBefore(Instant.now())) {
      Execution seized = claims.seize(silent);
      if (seized != null) {
        giveBack(seized);
      }
    }
  }

  private Runnable attempt(Execution claim, byte[] payload, BooleanSupplier shuttingDown) {
    TimerId id = TimerId.parse(claim.getId());
    Handlers.Handler handler = handlers.get(id.name());
    Instant now = Instant.now();
    // Between the engine's claiming a row and our seeing it, it can be moved or taken for dead.
    if (claim.executionTime.isAfter(now)
        || (claim.lastHeartbeat.plus(Engine.HEARTBEAT).isBefore(now) && !claims.beat(claim))) {
      return () -> giveBack(claim);
    }
    if (handler == null) {
      return () -> leaveForOthers(claim, id);
    }
    try {
      handler.call(id.key(), payload);
      return () -> finish(claim);
    } catch (Throwable failure) {
      if (shuttingDown.getAsBoolean()) {
        logger.info(
            "Durable timer '" + id.name() + "' failed during shutdown and will run again", failure);
        return () -> giveBack(claim);
      }
      return failed(claim, id, failure);
    }
  }

  /** An outcome that is not written means a second delivery, so a broken connection is retried. */
  private static void record(Runnable outcome, BooleanSupplier shuttingDown) {
    for (int tries = 1; ; tries++) {
      Thread.interrupted(); // An interrupt would fail the write, and closes an H2 file.
      try {
        outcome.run();
        return;
      } catch (DataAccessException failure) {
        if (tries == WRITE_TRIES || shuttingDown.getAsBoolean()) {
          throw failure;
        }
        LockSupport.parkNanos(MILLISECONDS.toNanos(200L * tries));
      }
    }
  }

  /** Makes a claim available again, at its old time and without counting an attempt. */
  private void giveBack(Execution claim) {
    release(claim, claim.executionTime, claim.consecutiveFailures);
  }

  private Runnable failed(Execution claim, TimerId id, Throwable failure) {
    int failures = claim.consecutiveFailures + 1;
    String attempt =
        "Durable timer '"
            + id.name()
            + "' failed in attempt "
            + failures
            + " of "
            + settings.maxAttempts();
    if (failures < settings.maxAttempts()) {
      logger.warn(attempt, failure);
      return () -> release(claim, Instant.now().plus(settings.delayAfter(failures)), failures);
    }
    logger.error(attempt + " and is parked: see DurableTimers.retry", failure);
    return () -> release(claim, TimerTable.END_OF_TIME, failures);
  }

  /** In a rolling deploy another instance has the handler, or soon will. No attempt is used up. */
  private void leaveForOthers(Execution claim, TimerId id) {
    if (unknownNames.add(id.name())) {
      logger.warn(
          "This instance has no @DurableHandler(\""
              + id.name()
              + "\"); its timers are kept for one that has");
    }
    Instant now = Instant.now();
    Duration waited =
        Collections.min(List.of(Duration.between(troubleSince(claim), now), MAX_UNKNOWN_DELAY));
    release(
        claim,
        now.plus(Collections.max(List.of(waited, settings.retryDelay()))),
        claim.consecutiveFailures);
  }

  private void release(Execution claim, Instant next, int failures) {
    if (claims.release(claim, next, failures, troubleSince(claim))) {
      waker.wakeAt(next);
    } else {
      finish(claim);
    }
  }

  private void finish(Execution claim) {
    if (claims.finish(claim)) {
      waker.wakeAt(Instant.now()); // Its new time may have come while it ran.
    }
  }

  private static Instant troubleSince(Execution claim) {
    return claim.lastFailure != null ? claim.lastFailure : Instant.now();
  }
}

package io.timewheel.spring.durable.internal.delivery;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.spring.durable.DurableAttempt;
import io.timewheel.spring.durable.DurableRun;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.cluster.HistoryPruner;
import io.timewheel.spring.durable.internal.handler.Policy;
import io.timewheel.spring.durable.internal.model.Claim;
import io.timewheel.spring.durable.internal.model.DueTimes;
import io.timewheel.spring.durable.internal.model.Ending;
import io.timewheel.spring.durable.internal.model.ErrorText;
import io.timewheel.spring.durable.internal.model.Outcome;
import io.timewheel.spring.durable.internal.model.Settlement;
import io.timewheel.spring.durable.internal.model.TimerStore;
import io.timewheel.spring.durable.internal.model.Timing;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.UnexpectedRollbackException;

/** Gives a claimed timer to its handler, and decides how the claim ends. */
public final class Delivery {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final Application application;
  private final TimerStore store;
  private final HistoryPruner history;
  private final Timing timing;
  private final ScheduledExecutorService timeouts;
  private final Failures failures;

  /** {@code timeouts} interrupts the handlers that take too long. */
  public Delivery(
      Application application,
      TimerStore store,
      HistoryPruner history,
      Timing timing,
      ScheduledExecutorService timeouts,
      BooleanSupplier stopping) {
    this.application = application;
    this.store = store;
    this.history = history;
    this.timing = timing;
    this.timeouts = timeouts;
    this.failures = new Failures(timing, stopping);
  }

  /**
   * Gives the run its ending, even if this throws, since nothing else would end its claim while
   * this instance lives. If the handler's own transaction has stored the ending, it calls {@code
   * onCommitted} instead.
   */
  public void deliver(Run run, Consumer<Settlement> onCommitted) {
    Claim claim = run.claim;
    Ending ending = Ending.of(claim.holder(), new Outcome.CutShort());
    JointCommit joint = null;
    try {
      Policy policy = application.settings().policyOf(claim.id().name());
      Instant started = timing.clock().instant();
      if (policy.skipsMissedRuns() && run.wasMissed(started)) {
        logger.debug("Durable timer " + claim.id() + " skips the run of " + claim.state().dueAt());
        ending = Ending.of(claim.holder(), new Outcome.Skipped(started));
      } else if (!run.enterHandler()) {
        ending = run.unstarted();
      } else {
        joint = new JointCommit(store, run, timing.clock(), () -> success(claim, policy, started));
        ending = attempt(run, policy, started, joint);
      }
    } finally {
      Settlement committed = joint == null ? null : joint.settlement();
      if (committed != null) {
        onCommitted.accept(committed);
      } else {
        run.finish(joint == null ? ending : joint.adjust(ending));
      }
    }
  }

  private Ending attempt(Run run, Policy policy, Instant started, JointCommit joint) {
    Claim claim = run.claim;
    DeliveryObserver.Started observed = application.observer().start(claim, started);
    Throwable failure = null;
    Outcome outcome = new Outcome.CutShort();
    try {
      failure = call(run, policy, joint);
      if (failure != null && joint.isCommitted()) {
        logger.error(
            "Durable timer " + claim.id() + " is completed, but failed after its commit", failure);
        failure = null;
      }
      Ending ending;
      if (failure == null) {
        ending = success(claim, policy, started);
      } else {
        ending =
            ending(
                claim,
                policy,
                started,
                failures.decide(run, policy, failure),
                kindOfFailure(run),
                failure);
      }
      outcome = ending.outcome();
      return ending;
    } finally {
      observed.end(tag(outcome, run), failure);
    }
  }

  /**
   * Returns the failure, or null. A handler that was interrupted has failed even if it returns,
   * since that is how many answer an interrupt.
   */
  private @Nullable Throwable call(Run run, Policy policy, JointCommit joint) {
    Claim claim = run.claim;
    var attempt =
        new DurableAttempt(
            claim.state().attempts() + 1, policy.maxAttempts(), claim.state().firstDueAt());
    Duration limit = policy.timeout();
    Future<?> timeout = null;
    Throwable failure = null;
    try {
      if (limit != null) {
        timeout =
            timeouts.schedule(
                () -> run.interrupt(Run.Interruption.TIMEOUT), limit.toNanos(), NANOSECONDS);
      }
      application
          .handlers()
          .get(claim.id().name())
          .call(claim, attempt, application.codec().get(), joint);
    } catch (Throwable thrown) {
      failure = thrown;
    }
    Run.Interruption interruption = run.leaveHandler();
    if (timeout != null) {
      timeout.cancel(false);
    }
    if (interruption == null && failure == null && joint.isRolledBack()) {
      return new UnexpectedRollbackException(
          "The handler returned, but had marked its transaction for rollback");
    }
    if (interruption == null || joint.isCommitted()) {
      return failure;
    }
    return new TimeoutException(
            switch (interruption) {
              case TIMEOUT ->
                  "The handler was interrupted at its timeout of "
                      + requireNonNull(limit).toMillis()
                      + " ms";
              case SHUTDOWN -> "The handler was interrupted by the shutdown";
              case SILENCE ->
                  "The handler was interrupted, because the pool had no connection for a heartbeat";
            })
        .initCause(failure);
  }

  private Ending success(Claim claim, Policy policy, Instant started) {
    var done = new Outcome.Done(timing.clock().instant(), policy.catchesUp());
    return ending(claim, policy, started, done, DurableRun.Outcome.SUCCEEDED, null);
  }

  private Ending ending(
      Claim claim,
      Policy policy,
      Instant started,
      Outcome outcome,
      DurableRun.Outcome kind,
      @Nullable Throwable failure) {
    if (!policy.keeps(kind, claim.state())) {
      return Ending.of(claim.holder(), outcome);
    }
    history.noteRun(claim.id().name());
    var run =
        new DurableRun(
            claim.id().name(),
            claim.id().key(),
            claim.state().firstDueAt(),
            started,
            DueTimes.elapsed(started, timing.clock().instant()),
            claim.holder().instance(),
            claim.state().attempts() + 1,
            kind,
            failure == null ? null : ErrorText.of(failure));
    return new Ending(claim.holder(), outcome, run, null);
  }

  private static DurableRun.Outcome kindOfFailure(Run run) {
    Run.Interruption interruption = run.interruption();
    if (interruption == null) {
      return DurableRun.Outcome.FAILED;
    }
    return interruption == Run.Interruption.TIMEOUT
        ? DurableRun.Outcome.TIMED_OUT
        : DurableRun.Outcome.INTERRUPTED;
  }

  private static String tag(Outcome outcome, Run run) {
    if (outcome instanceof Outcome.Done) {
      return "success";
    }
    if (outcome instanceof Outcome.Retry) {
      return "retry";
    }
    if (outcome instanceof Outcome.CutShort) {
      return run.interruption() == Run.Interruption.SILENCE ? "silenced" : "shutdown";
    }
    return outcome instanceof Outcome.Exhausted && run.claim.state().recurrence() != null
        ? "exhausted"
        : "parked";
  }
}

package io.timewheel.spring.durable.internal.delivery;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.handler.MethodEnd;
import io.timewheel.spring.durable.internal.model.Claim;
import io.timewheel.spring.durable.internal.model.Ending;
import io.timewheel.spring.durable.internal.model.Outcome;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.Settlement;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerStore;
import java.time.InstantSource;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;

/**
 * Completes a timer in its handler's own transaction, so that the work takes effect exactly once.
 *
 * <p>That is the transaction's last step. It never waits for the timer's row, since a caller that
 * cancels or moves the timer may be waiting for a row of the handler's. If the row is locked, a
 * {@linkplain ReceiptRows receipt} is committed in its place, and the dispatcher changes the row
 * later. If the claim has been taken over, neither can be written, and the transaction rolls back.
 *
 * <p>Advice that retries may run the method again after a commit that gave no answer. The second
 * completion then goes the way of the first, where it fails if that one was committed.
 *
 * <p>One object serves one call of a handler, on one thread.
 */
final class JointCommit implements MethodEnd.Listener {
  private final TimerStore store;
  private final Run run;
  private final InstantSource clock;
  private final Supplier<Ending> success;

  /** On manual time the claim can be part of a test's transaction, which others cannot see. */
  private final boolean possible = !TransactionSynchronizationManager.isActualTransactionActive();

  private @Nullable Settlement inRow;
  private @Nullable Outcome inReceipt;
  private boolean expected;
  private boolean committed;

  JointCommit(TimerStore store, Run run, InstantSource clock, Supplier<Ending> success) {
    this.store = store;
    this.run = run;
    this.clock = clock;
    this.success = success;
  }

  @Override
  public boolean methodEnded(boolean returned) {
    if (!possible
        || !TransactionSynchronizationManager.isActualTransactionActive()
        || TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
      return true;
    }
    if (!store.isInWritableTransaction()) {
      return false;
    }
    TransactionStatus transaction;
    try {
      transaction = TransactionAspectSupport.currentTransactionStatus();
    } catch (NoTransactionException notDeclared) {
      return false;
    }
    expected = returned;
    boolean mayBeCompleted = inRow != null || inReceipt != null;
    if (committed || run.interruption() != null || (mayBeCompleted && !returned)) {
      transaction.setRollbackOnly(); // Its work has been done, or is going to be done again.
    } else {
      TransactionSynchronizationManager.registerSynchronization(
          new LastStep(transaction, returned));
    }
    return true;
  }

  /** Whether the work and the completion are known to be committed. */
  boolean isCommitted() {
    return committed;
  }

  /** Whether the method returned in a transaction, and that was not committed. */
  boolean isRolledBack() {
    return expected && !committed;
  }

  /** Null unless the commit has also changed the timer's row. */
  @Nullable Settlement settlement() {
    return committed ? inRow : null;
  }

  /** Lets a receipt decide, if one was written. A commit can succeed and yet give no answer. */
  Ending adjust(Ending ending) {
    return new Ending(ending.holder(), ending.outcome(), ending.run(), inReceipt);
  }

  private boolean complete(Rows rows) {
    Ending ending = success.get();
    TimerId id = run.claim.id();
    if (inReceipt == null && rows.claims().canLockChangedRows()) {
      Settlement settlement = Settlement.writeUnlocked(rows, Map.of(id, ending), clock.instant());
      if (settlement.left().isEmpty()) {
        inRow = settlement;
        return true;
      }
    }
    if (inRow != null || !rows.receipts().add(id, ending.holder(), clock.instant())) {
      return false;
    }
    inReceipt = ending.outcome();
    rows.runs().add(Stream.ofNullable(ending.run()).toList());
    return true;
  }

  /** For a method whose exception lets its transaction commit. The attempt has still failed. */
  private boolean isStillClaimed(Rows rows) {
    Claim claim = run.claim;
    if (!rows.receipts().add(claim.id(), claim.holder(), clock.instant())) {
      return false;
    }
    rows.receipts().delete(claim.id(), claim.holder());
    return true;
  }

  private final class LastStep implements TransactionSynchronization {
    private final TransactionStatus transaction;
    private final boolean returned;

    LastStep(TransactionStatus transaction, boolean returned) {
      this.transaction = transaction;
      this.returned = returned;
    }

    @Override
    public void beforeCommit(boolean readOnly) {
      transaction.flush(); // JPA must take its locks before ours, as JDBC has.
      boolean held =
          store.justBeforeCommit(rows -> returned ? complete(rows) : isStillClaimed(rows));
      Assert.state(
          held,
          () ->
              "This instance no longer holds durable timer "
                  + run.claim.id()
                  + ", so this transaction rolls back");
    }

    @Override
    public void afterCompletion(int status) {
      committed = returned && status == STATUS_COMMITTED;
      if (!returned && status == STATUS_COMMITTED) {
        LogFactory.getLog(DurableTimers.class)
            .warn(
                "The handler of durable timer "
                    + run.claim.id()
                    + " threw, but its rollback rules let its work be committed, and a retry repeats that work. Add rollbackFor = Exception.class to its @Transactional");
      }
    }
  }
}

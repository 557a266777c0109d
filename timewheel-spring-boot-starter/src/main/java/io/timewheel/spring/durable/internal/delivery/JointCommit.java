package io.timewheel.spring.durable.internal.delivery;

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
 * <p>That is the transaction's last step, and it never waits for the timer's row, so it cannot
 * deadlock with a caller that cancels or moves the timer. If the row is locked, a {@linkplain
 * ReceiptRows receipt} is committed in its place, and the dispatcher changes the row later. If the
 * claim has been taken over, neither can be written, and the transaction rolls back.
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

  private @Nullable Settlement written;
  private @Nullable Outcome inReceipt;
  private boolean committed;

  JointCommit(TimerStore store, Run run, InstantSource clock, Supplier<Ending> success) {
    this.store = store;
    this.run = run;
    this.clock = clock;
    this.success = success;
  }

  @Override
  public void methodEnded(boolean returned) {
    if (!possible || committed || !store.isInWritableTransaction()) {
      return;
    }
    TransactionStatus transaction;
    try {
      transaction = TransactionAspectSupport.currentTransactionStatus();
    } catch (NoTransactionException notDeclared) {
      return;
    }
    if (run.interruption() != null) {
      transaction.setRollbackOnly(); // The attempt is going to be repeated.
    } else {
      TransactionSynchronizationManager.registerSynchronization(
          new LastStep(transaction, returned));
    }
  }

  /** Whether the work and the completion are known to be committed. */
  boolean isCommitted() {
    return committed;
  }

  /** Null unless the commit has also changed the timer's row. */
  @Nullable Settlement settlement() {
    return committed ? written : null;
  }

  /** Lets a receipt decide, if one was written. A commit can succeed and yet give no answer. */
  Ending adjust(Ending ending) {
    return inReceipt == null
        ? ending
        : new Ending(ending.holder(), ending.outcome(), ending.run(), inReceipt);
  }

  private boolean complete(Rows rows) {
    Ending ending = success.get();
    TimerId id = run.claim.id();
    written = null;
    if (rows.claims().canLockChangedRows()) {
      Settlement settlement = Settlement.writeUnlocked(rows, Map.of(id, ending), clock.instant());
      if (settlement.ended().contains(id)) {
        run.markCompleting();
        written = settlement;
        return true;
      }
    }
    inReceipt = ending.outcome();
    if (!rows.receipts().add(id, ending.holder(), clock.instant())) {
      return false;
    }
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
              "Another instance has taken over durable timer "
                  + run.claim.id()
                  + ", so this transaction rolls back");
    }

    @Override
    public void afterCompletion(int status) {
      committed = returned && status == STATUS_COMMITTED;
    }
  }
}

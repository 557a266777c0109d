package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.StripeLock.FREE;

import io.timewheel.internal.wheel.Wheel;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * An entry with a result: the states of a future, guarded by the stripe's lock, so that cancelling
 * costs no atomic operation beyond that lock.
 *
 * <pre>
 * WAITING --begin--&gt; RUNNING --succeed, fail--&gt; SUCCEEDED, FAILED
 *    ^                  |
 *    +------ rearm -----+          WAITING or RUNNING --cancel--&gt; CANCELLED
 * </pre>
 */
public abstract class TaskEntry extends Entry {
  private static final byte WAITING = 0;
  private static final byte RUNNING = 1;
  private static final byte SUCCEEDED = 2;
  private static final byte FAILED = 3;
  private static final byte CANCELLED = 4;

  /** Cancelled, with an interrupt on its way that must not hit the worker's next task. */
  private static final byte INTERRUPTING = 5;

  private volatile byte state;

  /**
   * Of the running {@link Runner}. A reference would dirty a card of the collector for each run.
   */
  private int runnerNumber;

  /** The latch of the threads that wait, if any do; once done, the result or the failure. */
  private @Nullable Object outcome;

  protected TaskEntry(Stripe stripe, Object task, long deadlineNanos) {
    super(stripe, task, deadlineNanos);
  }

  /** Called under the lock: whether a shutdown still lets the entry be armed again. */
  protected boolean mayRearm() {
    return false;
  }

  /** Called once, without the lock, when the entry is done. */
  protected void onDone() {}

  public final boolean isCancelled() {
    return state >= CANCELLED;
  }

  public final boolean isDone() {
    return state > RUNNING;
  }

  /** The task, or null once the entry is done. */
  protected final @Nullable Object peekTask() {
    return task;
  }

  /** Replaces the task, unless the entry is done. */
  protected final void replaceTask(Object replacement) {
    stripe.lock();
    if (task != null) {
      task = replacement;
    }
    stripe.held = FREE;
  }

  /** Starts a run. Returns the task, or null if the entry is running already or is done. */
  protected final @Nullable Object begin(Runner runner) {
    int number = runner.number();
    stripe.lock();
    try {
      if (state != WAITING) {
        return null;
      }
      if (Wheel.isHeld(this)) {
        // Someone who has the future is running it by hand.
        stripe.fireByHandLocked(this);
      }
      runnerNumber = number;
      state = RUNNING;
      return task;
    } finally {
      stripe.held = FREE;
    }
  }

  /** Ends the run that this thread began, and the entry with it. */
  protected final void succeed(@Nullable Object result) {
    settle(RUNNING, SUCCEEDED, result);
  }

  /** As {@link #succeed}. */
  protected final void fail(Throwable failure) {
    settle(RUNNING, FAILED, failure);
  }

  /**
   * Ends the run that this thread began, and waits for a new deadline. If a shutdown forbids that,
   * the entry is cancelled instead. The limit does not apply.
   *
   * @return false if the entry is done
   */
  protected final boolean rearm(Runner runner, long deadlineNanos, long nowNanos) {
    boolean armed = false;
    stripe.lock();
    try {
      if (state == RUNNING && mayRearm()) {
        stripe.placeLocked(this, deadlineNanos, nowNanos);
        state = WAITING;
        armed = true;
      }
    } finally {
      stripe.held = FREE;
    }
    if (!armed) {
      cancelEntry(null);
      awaitInterrupt();
    } else if (!runner.willLookAgainAfter(this)) {
      stripe.announce(deadlineNanos, nowNanos);
    }
    return armed;
  }

  /**
   * Cancels the entry unless it is done.
   *
   * @param toInterrupt where to find the thread that runs it; null to leave that thread alone
   */
  protected final boolean cancelEntry(@Nullable Runners toInterrupt) {
    Thread thread = null;
    Object waiters;
    stripe.lock();
    try {
      if (state > RUNNING) {
        return false;
      }
      if (state == RUNNING && toInterrupt != null) {
        thread = toInterrupt.threadOf(runnerNumber);
      }
      waiters = outcome;
      outcome = null;
      task = null;
      state = thread == null ? CANCELLED : INTERRUPTING;
      if (thread == null && Wheel.isHeld(this)) {
        stripe.cancelLocked(this);
      }
    } finally {
      stripe.held = FREE;
    }
    if (thread != null) {
      try {
        thread.interrupt();
      } finally {
        state = CANCELLED;
      }
    }
    release(waiters);
    onDone();
    stripe.wakeups.departed();
    return true;
  }

  /** Returns what to wait on, or null if the entry is done. */
  protected final @Nullable CountDownLatch latch() {
    stripe.lock();
    try {
      if (state > RUNNING) {
        return null;
      }
      if (outcome == null) {
        outcome = new CountDownLatch(1);
      }
      return (CountDownLatch) outcome;
    } finally {
      stripe.held = FREE;
    }
  }

  /** Lets go the threads that wait, though the entry is not done. */
  protected final void releaseWaiters() {
    Object waiters = null;
    stripe.lock();
    if (state <= RUNNING) {
      waiters = outcome;
      outcome = null;
    }
    stripe.held = FREE;
    release(waiters);
  }

  /** The result, or null if the entry is not done. */
  protected final @Nullable Object result() throws ExecutionException {
    byte now = state;
    if (now >= CANCELLED) {
      throw new CancellationException();
    }
    if (now == FAILED) {
      throw new ExecutionException((Throwable) outcome);
    }
    return now == SUCCEEDED ? outcome : null;
  }

  /** Whether the entry has fired for this deadline, and its task has not been started. */
  protected final boolean isFiredButNotBegun(long deadlineNanos) {
    stripe.lock();
    try {
      return state == WAITING && !Wheel.isHeld(this) && Wheel.deadlineOf(this) == deadlineNanos;
    } finally {
      stripe.held = FREE;
    }
  }

  /** Fails an entry whose task has not been started. */
  protected final void failUnstarted(Throwable failure) {
    settle(WAITING, FAILED, failure);
  }

  private void settle(byte expected, byte result, @Nullable Object value) {
    Object waiters = null;
    stripe.lock();
    boolean settled = state == expected;
    if (settled) {
      waiters = outcome;
      outcome = value;
      task = null;
      state = result;
    }
    stripe.held = FREE;
    if (settled) {
      release(waiters);
      onDone();
    } else {
      awaitInterrupt();
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // Waits for one call to interrupt() to return.
  private void awaitInterrupt() {
    while (state == INTERRUPTING) {
      Thread.yield();
    }
  }

  private static void release(@Nullable Object waiters) {
    if (waiters != null) {
      ((CountDownLatch) waiters).countDown();
    }
  }
}

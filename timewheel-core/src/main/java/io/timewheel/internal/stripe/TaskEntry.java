package io.timewheel.internal.stripe;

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

  /** Stands for the running thread. A reference would dirty a card of the collector in each run. */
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

  /** Called under the lock: the thread that gave this number to {@link #begin}. */
  protected abstract @Nullable Thread threadOf(int runnerNumber);

  public final boolean cancel(boolean mayInterruptIfRunning) {
    Thread thread = null;
    Object waiters;
    stripe.lock();
    try {
      if (state > RUNNING) {
        return false;
      }
      if (state == RUNNING && mayInterruptIfRunning) {
        thread = threadOf(runnerNumber);
      }
      waiters = outcome;
      outcome = null;
      task = null;
      state = thread == null ? CANCELLED : INTERRUPTING;
      if (Wheel.isHeld(this)) {
        stripe.wheel.remove(this);
      }
    } finally {
      stripe.unlock();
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
    stripe.owner.onCancelled();
    return true;
  }

  public final boolean isCancelled() {
    return state >= CANCELLED;
  }

  public final boolean isDone() {
    return state > RUNNING;
  }

  /** Replaces the task, unless the entry is done. */
  protected final void replaceTask(Object replacement) {
    stripe.lock();
    try {
      if (task != null) {
        task = replacement;
      }
    } finally {
      stripe.unlock();
    }
  }

  /** Starts a run. Returns the task, or null if the entry is running already or is done. */
  protected final @Nullable Object begin(int runnerNumber) {
    stripe.lock();
    try {
      if (state != WAITING) {
        return null;
      }
      if (Wheel.isHeld(this)) {
        stripe.fireEarlyLocked(this); // Someone who has the future is running it by hand.
      }
      this.runnerNumber = runnerNumber;
      state = RUNNING;
      return task;
    } finally {
      stripe.unlock();
    }
  }

  /** Ends the run that this thread began, and the entry with it. */
  protected final void succeed(@Nullable Object result) {
    complete(RUNNING, SUCCEEDED, result);
  }

  /** As {@link #succeed}. */
  protected final void fail(Throwable failure) {
    complete(RUNNING, FAILED, failure);
  }

  /** Fails an entry whose task has not been started. */
  protected final void failUnstarted(Throwable failure) {
    complete(WAITING, FAILED, failure);
  }

  /**
   * Ends the run that this thread began, and waits for a new deadline. If a shutdown forbids that,
   * the entry is cancelled instead. The limit does not apply.
   *
   * @param announce false if this thread looks at the deadlines next, so that nobody need be woken
   */
  protected final void rearm(long deadlineNanos, long nowNanos, boolean announce) {
    boolean armed = false;
    stripe.lock();
    try {
      if (state == RUNNING && mayRearm()) {
        stripe.placeLocked(this, deadlineNanos, nowNanos);
        state = WAITING;
        armed = true;
      }
    } finally {
      stripe.unlock();
    }
    if (!armed) {
      cancel(false);
      awaitInterrupt();
    } else if (announce) {
      stripe.announce(deadlineNanos, nowNanos);
    }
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
      stripe.unlock();
    }
  }

  /** Lets go the threads that wait, though the entry is not done. */
  protected final void releaseWaiters() {
    Object waiters;
    stripe.lock();
    try {
      if (state > RUNNING) {
        return;
      }
      waiters = outcome;
      outcome = null;
    } finally {
      stripe.unlock();
    }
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
      stripe.unlock();
    }
  }

  private void complete(byte expected, byte result, @Nullable Object value) {
    Object waiters = null;
    boolean completed;
    stripe.lock();
    try {
      completed = state == expected;
      if (completed) {
        waiters = outcome;
        outcome = value;
        task = null;
        state = result;
      }
    } finally {
      stripe.unlock();
    }
    if (completed) {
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

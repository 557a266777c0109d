package io.timewheel;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A task that runs once, its timer and its future, in one object. The stripe's lock guards every
 * change, so cancelling costs no atomic operation beyond that lock.
 */
class TaskFuture<V extends @Nullable Object> extends Entry implements RunnableScheduledFuture<V> {
  private static final byte WAITING = 0;
  private static final byte RUNNING = 1;
  private static final byte SUCCEEDED = 2;
  private static final byte FAILED = 3;
  private static final byte CANCELLED = 4;

  /** Cancelled, with an interrupt on its way that must not hit the worker's next task. */
  private static final byte INTERRUPTING = 5;

  private static final VarHandle STATE = Handles.field(MethodHandles.lookup(), "state", byte.class);

  final WheelScheduledExecutor executor;
  private final boolean callable;
  private volatile byte state;

  /** The running thread's number. A reference would dirty a card of the collector for each run. */
  private int runnerNumber;

  /** The running thread if it has no number; then the result or the failure. */
  private @Nullable Object outcome;

  private @Nullable Runnable decorated;

  /** Made by the first thread that has to wait. */
  private @Nullable CountDownLatch done;

  TaskFuture(WheelScheduledExecutor executor, Object task, boolean callable, long deadline) {
    super(executor.engine.stripe(), task, deadline);
    this.executor = executor;
    this.callable = callable;
  }

  /** Decorates the task and puts it in the wheel. */
  final void arm(boolean due, boolean limited) {
    Engine engine = stripe.engine;
    Runnable decoration = requireNonNull(engine.hooks.decorate(this), "The decorator gave null");
    if (decoration != this) {
      decorated = decoration;
    }
    engine.add(this, due, limited);
  }

  @Override
  public void run() {
    Object body = begin();
    if (body == null) {
      return;
    }
    Object result = null;
    Throwable failure = null;
    try {
      result = call(body);
    } catch (Throwable thrown) {
      failure = stripe.engine.handle(thrown, executor.failureHandler);
    }
    finish(result, failure);
    stripe.engine.terminateIfDone(); // In case this ran by hand, on no worker.
  }

  @Nullable Object call(Object body) throws Exception {
    if (callable) {
      return ((Callable<?>) body).call();
    }
    ((Runnable) body).run();
    return null;
  }

  /** Ends the run that this thread began. */
  @SuppressWarnings("ThreadPriorityCheck") // Waits for one call to interrupt() to return.
  void finish(@Nullable Object result, @Nullable Throwable failure) {
    settle(RUNNING, failure == null ? SUCCEEDED : FAILED, failure == null ? result : failure);
    while (state == INTERRUPTING) {
      Thread.yield();
    }
  }

  /**
   * Waits again, for a new deadline, unless cancelled or shut down.
   *
   * @param running whether this thread is ending a run, as opposed to having failed to start one
   * @return whether it did
   */
  final boolean rearm(boolean running, long from, long next, boolean due) {
    long wake;
    stripe.lock();
    try {
      if (state != (running ? RUNNING : WAITING) || isHeld() || deadline != from || !mayRearm()) {
        return false;
      }
      deadline = next;
      wake = stripe.armLocked(this, due);
      outcome = null;
      STATE.setRelease(this, WAITING);
    } finally {
      stripe.unlock();
    }
    stripe.wakeBy(wake);
    if (due) {
      stripe.engine.dispatcher.submit(this, next);
    }
    return true;
  }

  /** Called under the lock. */
  boolean mayRearm() {
    return executor.state.seriesMayGoOn();
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    Thread runner = null;
    CountDownLatch waiters;
    stripe.lock();
    try {
      byte was = state;
      if (was > RUNNING) {
        return false;
      }
      stripe.cancelLocked(this);
      if (was == RUNNING && mayInterruptIfRunning) {
        runner =
            outcome instanceof Thread foreign
                ? foreign
                : stripe.engine.threads.numbered(runnerNumber);
      }
      waiters = settleLocked(runner == null ? CANCELLED : INTERRUPTING, null);
    } finally {
      stripe.unlock();
    }
    try {
      if (runner != null) {
        interrupt(runner);
      }
    } finally {
      settled(waiters);
    }
    stripe.engine.terminateIfDone();
    return true;
  }

  @Override
  public final boolean isCancelled() {
    return state >= CANCELLED;
  }

  @Override
  public final boolean isDone() {
    return state > RUNNING;
  }

  @Override
  public boolean isPeriodic() {
    return false;
  }

  @Override
  public final V get() throws InterruptedException, ExecutionException {
    CountDownLatch latch = latchIfNotDone();
    if (latch != null) {
      latch.await();
    }
    return report();
  }

  @Override
  public final V get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    requireNonNull(unit, "unit");
    CountDownLatch latch = latchIfNotDone();
    if (latch != null && !latch.await(timeout, unit)) {
      throw new TimeoutException();
    }
    return report();
  }

  @Override
  public final long getDelay(TimeUnit unit) {
    return unit.convert(stripe.deadlineOf(this) - stripe.engine.now(), NANOSECONDS);
  }

  @Override
  public final int compareTo(Delayed other) {
    if (other instanceof TaskFuture<?> that && that.stripe.engine == stripe.engine) {
      return Long.compare(stripe.deadlineOf(this), that.stripe.deadlineOf(that));
    }
    return Long.compare(getDelay(NANOSECONDS), other.getDelay(NANOSECONDS));
  }

  @Override
  public final String toString() {
    String status = isCancelled() ? "cancelled" : isDone() ? "done" : name();
    return "ScheduledFuture[" + status + "]";
  }

  @Override
  Runnable take() {
    return decorated != null ? decorated : this;
  }

  @Override
  final void abandoned() {
    cancel(false);
  }

  @Override
  void refused(Throwable cause, long firedDeadline) {
    settle(WAITING, FAILED, cause);
  }

  /** Called once, without the lock, when the future is done. */
  void onDone() {}

  private @Nullable Object begin() {
    int number = stripe.engine.threads.currentNumber();
    stripe.lock();
    try {
      if (state != WAITING) {
        return null;
      }
      if (isHeld()) {
        stripe.fireLocked(this); // Someone who has the future is running it by hand.
      }
      runnerNumber = number;
      if (number == EngineThreads.FOREIGN) {
        outcome = Thread.currentThread();
      }
      STATE.setRelease(this, RUNNING);
      return task;
    } finally {
      stripe.unlock();
    }
  }

  private void settle(byte expected, byte result, @Nullable Object value) {
    CountDownLatch waiters;
    stripe.lock();
    try {
      if (state != expected) {
        return;
      }
      waiters = settleLocked(result, value);
    } finally {
      stripe.unlock();
    }
    settled(waiters);
  }

  private @Nullable CountDownLatch settleLocked(byte result, @Nullable Object value) {
    outcome = value;
    task = null;
    decorated = null;
    STATE.setRelease(this, result);
    return done;
  }

  private void settled(@Nullable CountDownLatch waiters) {
    if (waiters != null) {
      waiters.countDown();
    }
    onDone();
  }

  private void interrupt(Thread runner) {
    try {
      runner.interrupt();
    } finally {
      state = CANCELLED;
    }
  }

  private @Nullable CountDownLatch latchIfNotDone() {
    stripe.lock();
    try {
      if (isDone()) {
        return null;
      }
      if (done == null) {
        done = new CountDownLatch(1);
      }
      return done;
    } finally {
      stripe.unlock();
    }
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // V is nullable whenever the result can be null.
  private V report() throws ExecutionException {
    if (isCancelled()) {
      throw new CancellationException();
    }
    if (state == FAILED) {
      throw new ExecutionException((Throwable) outcome);
    }
    return (V) outcome;
  }
}

package io.timewheel.internal.task;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.internal.stripe.Admission;
import io.timewheel.internal.stripe.TaskEntry;
import io.timewheel.internal.worker.Runner;
import io.timewheel.internal.worker.Runners;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A task, its timer and its future, in one object of 48 bytes. By itself it runs a task once. */
public class TaskFuture<V extends @Nullable Object> extends TaskEntry
    implements RunnableScheduledFuture<V> {
  /** Stands in for the task when the hooks have decorated it, so that other tasks need no field. */
  private record Decorated(Object task, Runnable decoration) {}

  final TaskContext context;

  public TaskFuture(TaskContext context, Object task, long deadlineNanos) {
    super(context.engine().stripeForNewEntry(), task, deadlineNanos);
    this.context = context;
  }

  /** As {@link #start}, for a task that runs once and so belongs to the caller's trace. */
  public final TaskFuture<V> startInCallersTrace(long nowNanos) {
    TracingAgents.attachCallersTrace(this);
    return start(nowNanos);
  }

  /** Decorates the task and puts it in the wheel, or refuses it. */
  public final TaskFuture<V> start(long nowNanos) {
    decorate();
    Admission admission = arm(nowNanos);
    if (admission != Admission.ACCEPTED) {
      context.refuseTask(admission, takeTask());
    }
    return this;
  }

  /** Asks the hooks what to run, in place of any earlier answer. */
  final void decorate() {
    Runnable decoration = requireNonNull(context.hooks().decorate(this), "The decorator gave null");
    Object current = peekTask();
    if (decoration != this && current != null) {
      replaceTask(new Decorated(undecorated(current), decoration));
    } else if (current instanceof Decorated earlier) {
      replaceTask(earlier.task);
    }
  }

  @Override
  public final void run() {
    Runners runners = context.engine().runners();
    Runner runner = runners.current();
    if (runner != null) {
      run(runner);
      return;
    }
    // Someone is running the future by hand, or a decorator has passed it to another thread.
    Runner guest = runners.create();
    try {
      runners.enter(guest);
      run(guest);
    } finally {
      runners.retire(guest);
    }
    context.engine().finishIfDone();
  }

  /** Runs the task's body. */
  @Nullable Object call(Object task, Runner runner) throws Exception {
    ((Runnable) task).run();
    return null;
  }

  /** Ends the run that this thread began. */
  void finish(Runner runner, @Nullable Object result, @Nullable Throwable failure) {
    if (failure == null) {
      succeed(result);
    } else {
      fail(failure);
    }
  }

  @Override
  protected final @Nullable Thread threadOf(int runnerNumber) {
    return context.engine().runners().threadOf(runnerNumber);
  }

  @Override
  public boolean isPeriodic() {
    return false;
  }

  @Override
  public final V get() throws InterruptedException, ExecutionException {
    CountDownLatch latch = latch();
    if (latch != null) {
      latch.await();
    }
    return typedResult();
  }

  @Override
  public final V get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    requireNonNull(unit, "unit");
    CountDownLatch latch = latch();
    if (latch != null && !latch.await(timeout, unit)) {
      throw new TimeoutException();
    }
    return typedResult();
  }

  @Override
  public final long getDelay(TimeUnit unit) {
    return unit.convert(deadlineNanos() - context.engine().clock().nowNanos(), NANOSECONDS);
  }

  @Override
  public final int compareTo(Delayed other) {
    if (other instanceof TaskFuture<?> that && that.context.engine() == context.engine()) {
      return Long.compare(deadlineNanos(), that.deadlineNanos());
    }
    return Long.compare(getDelay(NANOSECONDS), other.getDelay(NANOSECONDS));
  }

  @Override
  public final String toString() {
    String status = isCancelled() ? "cancelled" : isDone() ? "done" : name();
    return "ScheduledFuture[" + status + "]";
  }

  @Override
  public final String name() {
    Object task = peekTask();
    return task == null ? "(finished)" : context.hooks().nameOf(undecorated(task));
  }

  @Override
  public final Runnable takeTask() {
    return peekTask() instanceof Decorated decorated ? decorated.decoration : this;
  }

  @Override
  public final void onEvicted() {
    cancel(false);
  }

  @Override
  public void onFailedToRun(Throwable cause, long deadlineNanos) {
    failUnstarted(cause);
  }

  private void run(Runner runner) {
    Object task = begin(runner.number());
    if (task == null) {
      return;
    }
    Object result = null;
    Throwable failure = null;
    try {
      result = call(undecorated(task), runner);
    } catch (Throwable thrown) {
      failure = thrown; // In case handling it fails too.
      failure = context.handle(thrown);
    } finally {
      finish(runner, result, failure);
    }
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // V is nullable whenever the result can be null.
  private V typedResult() throws ExecutionException {
    return (V) result();
  }

  private static Object undecorated(Object task) {
    return task instanceof Decorated decorated ? decorated.task : task;
  }

  /** The future of a {@link Callable}. */
  public static final class Calling<V extends @Nullable Object> extends TaskFuture<V> {
    public Calling(TaskContext context, Callable<V> task, long deadlineNanos) {
      super(context, task, deadlineNanos);
    }

    @Override
    @Nullable Object call(Object task, Runner runner) throws Exception {
      return ((Callable<?>) task).call();
    }
  }

  /** The future of a task given to {@code execute}, which nobody can ask for a failure. */
  public static final class Unobserved extends TaskFuture<@Nullable Void> {
    public Unobserved(TaskContext context, Runnable task, long deadlineNanos) {
      super(context, task, deadlineNanos);
    }

    @Override
    void finish(Runner runner, @Nullable Object result, @Nullable Throwable failure) {
      super.finish(runner, result, failure);
      if (failure != null && context.handler() == null) {
        context.engine().failures().report(failure);
      }
    }
  }
}

package io.timewheel.internal.task;

import io.timewheel.internal.stripe.Admission;
import io.timewheel.internal.worker.Engine;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * What the tasks of one timer, or of one view of an executor, have in common.
 *
 * @param coalescesMissedRuns whether a fixed rate runs once for all the runs that it has missed
 * @param handler is offered each exception of a task
 */
public record TaskContext(
    Engine engine,
    TaskHooks hooks,
    Shutdown shutdown,
    boolean coalescesMissedRuns,
    @Nullable Handler handler) {
  /** Deals with a task's exception by returning, or leaves it unhandled by throwing. */
  public interface Handler {
    void handle(Throwable failure) throws Throwable;
  }

  public TaskContext with(Handler other) {
    return new TaskContext(engine, hooks, shutdown, coalescesMissedRuns, other);
  }

  /** Turns a new task away. Returns only if the hooks drop a task that came after shutdown. */
  public void refuseTask(Admission reason, Runnable task) {
    engine.failures().countRefusal();
    if (reason == Admission.OVER_LIMIT) {
      throw overLimit();
    }
    hooks.afterShutdown(task);
  }

  /** The exception that turns a key away. Dropping it in silence would look like success. */
  RejectedExecutionException refuseKey(Admission reason) {
    engine.failures().countRefusal();
    return reason == Admission.OVER_LIMIT ? overLimit() : hooks.keyAfterShutdown();
  }

  /** Counts a task's failure, offers it to the handler, and returns what is left unhandled. */
  @Nullable Throwable handle(Throwable failure) {
    engine.failures().countFailure(failure);
    if (handler == null) {
      return failure;
    }
    try {
      handler.handle(failure);
      return null;
    } catch (Throwable unhandled) {
      if (unhandled != failure && unhandled.getCause() != failure) {
        // The handler broke, as opposed to passing the failure on.
        engine.failures().report(unhandled);
      }
      return unhandled;
    }
  }

  private RejectedExecutionException overLimit() {
    return hooks.overLimit(engine.stripes().limit().maxPending());
  }
}

package io.timewheel;

import io.timewheel.internal.engine.Admission;
import io.timewheel.internal.engine.Engine;
import io.timewheel.internal.engine.PendingLimit;
import java.util.concurrent.RejectedExecutionException;

/** Turns a new task away, in the words of the {@link ExecutorHooks}. */
final class Refusals {
  private Refusals() {}

  /** Returns only if the hooks choose to drop a task that came after shutdown. */
  static void refuse(Engine engine, ExecutorHooks hooks, Admission reason, Runnable task) {
    engine.failures().countRefusal();
    if (reason == Admission.OVER_LIMIT) {
      PendingLimit limit = engine.stripes().limit();
      if (limit.maxPending() != PendingLimit.BY_HEAP) {
        throw hooks.overLimit(limit.maxPending());
      }
      RejectedExecutionException refusal = hooks.heapFull(limit.pending());
      engine.failures().warnOfFullHeap(refusal);
      throw refusal;
    }
    hooks.afterShutdown(task);
  }
}

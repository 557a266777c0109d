package io.timewheel;

import io.timewheel.internal.engine.Admission;
import io.timewheel.internal.engine.Engine;
import io.timewheel.internal.engine.PendingLimit;

/** Turns a new task away, in the words of the {@link ExecutorHooks}. */
final class Refusals {
  private Refusals() {}

  /** Returns only if the hooks choose to drop a task that came after shutdown. */
  static void refuse(Engine engine, ExecutorHooks hooks, Admission reason, Runnable task) {
    engine.failures().countRefusal();
    if (reason == Admission.OVER_LIMIT) {
      PendingLimit limit = engine.stripes().limit();
      throw limit.maxPending() == PendingLimit.BY_HEAP
          ? hooks.heapFull(limit.pending())
          : hooks.overLimit(limit.maxPending());
    }
    hooks.afterShutdown(task);
  }
}

package io.timewheel;

import io.timewheel.internal.engine.RunHooks;

/** The part of the public {@link ExecutorHooks} that the engine calls. */
record HooksAroundRuns(ExecutorHooks hooks) implements RunHooks {
  @Override
  public void before(Runnable entry) {
    hooks.beforeExecute(entry);
  }

  @Override
  public void after(Runnable entry) {
    hooks.afterExecute(entry);
  }

  @Override
  public boolean isPaused() {
    return hooks.isPaused();
  }
}

package io.timewheel;

import io.timewheel.internal.task.TaskHooks;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableScheduledFuture;

/** Gives the internal packages the public {@link ExecutorHooks}, without their depending on it. */
record HooksBridge(ExecutorHooks hooks) implements TaskHooks {
  @Override
  public Runnable decorate(RunnableScheduledFuture<?> task) {
    return hooks.decorate(task);
  }

  @Override
  public void beforeExecute(Runnable task) {
    hooks.beforeExecute(task);
  }

  @Override
  public void afterExecute(Runnable task) {
    hooks.afterExecute(task);
  }

  @Override
  public boolean isPaused() {
    return hooks.isPaused();
  }

  @Override
  public RejectedExecutionException overLimit(long maxPending) {
    return hooks.overLimit(maxPending);
  }

  @Override
  public void afterShutdown(Runnable task) {
    hooks.afterShutdown(task);
  }

  @Override
  public RejectedExecutionException keyAfterShutdown() {
    return hooks.keyAfterShutdown();
  }

  @Override
  public String nameOf(Object task) {
    return hooks.nameOf(task);
  }

  @Override
  public void backlog(long waiting, Duration longestWait, List<String> running) {
    hooks.backlog(waiting, longestWait, running);
  }
}

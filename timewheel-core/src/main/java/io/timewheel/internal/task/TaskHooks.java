package io.timewheel.internal.task;

import io.timewheel.internal.worker.RunHooks;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableScheduledFuture;

/** The engine's side of the public {@code ExecutorHooks}, which describes each method. */
public interface TaskHooks extends RunHooks {
  Runnable decorate(RunnableScheduledFuture<?> task);

  RejectedExecutionException overLimit(long maxPending);

  void afterShutdown(Runnable task);

  RejectedExecutionException keyAfterShutdown();

  String nameOf(Object task);
}

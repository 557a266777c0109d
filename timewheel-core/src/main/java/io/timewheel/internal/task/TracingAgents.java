package io.timewheel.internal.task;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Lets a tracing agent carry the caller's trace into a task.
 *
 * <p>Agents such as OpenTelemetry's know the JDK's executors by name. They note the current trace
 * on a task that passes through {@link AbstractExecutorService#submit}, and restore it around that
 * task's {@code run}. So each task passes through that method of an executor which does nothing
 * with it. With no agent, the compiler reduces the call to nothing.
 */
final class TracingAgents extends AbstractExecutorService {
  private static final TracingAgents INSTANCE = new TracingAgents();

  private TracingAgents() {}

  static void attachCallersTrace(RunnableFuture<?> task) {
    var unused = INSTANCE.submit(task);
  }

  @Override
  @SuppressWarnings("unchecked") // Only attachCallersTrace submits, and it ignores the result.
  protected <T extends @Nullable Object> RunnableFuture<T> newTaskFor(Runnable task, T value) {
    return (RunnableFuture<T>) task;
  }

  @Override
  public void execute(Runnable task) {}

  @Override
  public void shutdown() {}

  @Override
  public List<Runnable> shutdownNow() {
    return List.of();
  }

  @Override
  public boolean isShutdown() {
    return false;
  }

  @Override
  public boolean isTerminated() {
    return false;
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) {
    return false;
  }
}

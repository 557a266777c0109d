package io.timewheel.spring.internal.bridge;

import java.util.AbstractQueue;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * The wheel's tasks as the queue of a {@link JdkPoolView}. Its size counts keys too, and is cheap.
 * Removing a task cancels it. Tasks cannot be put in, or taken out to be run elsewhere.
 */
final class JdkQueueView extends AbstractQueue<Runnable> implements BlockingQueue<Runnable> {
  private final SchedulerState state;

  JdkQueueView(SchedulerState state) {
    this.state = state;
  }

  @Override
  public int size() {
    return (int) Math.min(state.executor().getQueuedCount(), Integer.MAX_VALUE);
  }

  @Override
  public int remainingCapacity() {
    long room = state.executor().getMaxPending() - state.executor().getQueuedCount();
    return (int) Math.max(0, Math.min(room, Integer.MAX_VALUE));
  }

  @Override
  public @Nullable Runnable peek() {
    return state.executor().getQueuedTasks().stream().min(Comparator.naturalOrder()).orElse(null);
  }

  @Override
  public Iterator<Runnable> iterator() {
    Iterator<RunnableScheduledFuture<?>> tasks = state.executor().getQueuedTasks().iterator();
    return new Iterator<>() {
      private @Nullable RunnableScheduledFuture<?> last;

      @Override
      public boolean hasNext() {
        return tasks.hasNext();
      }

      @Override
      public Runnable next() {
        last = tasks.next();
        return last;
      }

      @Override
      public void remove() {
        Assert.state(last != null, "next() has not been called");
        last.cancel(false);
      }
    };
  }

  @Override
  public void clear() {
    state.executor().getQueuedTasks().forEach(task -> task.cancel(false));
  }

  @Override
  public boolean offer(Runnable task) {
    throw unsupported();
  }

  @Override
  public boolean offer(Runnable task, long timeout, TimeUnit unit) {
    throw unsupported();
  }

  @Override
  public void put(Runnable task) {
    throw unsupported();
  }

  @Override
  public Runnable poll() {
    throw unsupported();
  }

  @Override
  public Runnable poll(long timeout, TimeUnit unit) {
    throw unsupported();
  }

  @Override
  public Runnable take() {
    throw unsupported();
  }

  @Override
  public int drainTo(Collection<? super Runnable> sink) {
    throw unsupported();
  }

  @Override
  public int drainTo(Collection<? super Runnable> sink, int most) {
    throw unsupported();
  }

  private static UnsupportedOperationException unsupported() {
    return new UnsupportedOperationException(
        "Tasks enter and leave the timing wheel through the scheduler, not through its queue");
  }
}

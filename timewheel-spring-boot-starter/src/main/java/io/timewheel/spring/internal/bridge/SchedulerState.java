package io.timewheel.spring.internal.bridge;

import io.timewheel.WheelScheduledExecutor;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** The changing state of one scheduler, shared with the classes that work for it. */
public final class SchedulerState {
  public final ThreadPoolTaskScheduler scheduler;

  private volatile @Nullable ErrorRouting executors;
  private volatile int maxPoolSize = 1;
  private @Nullable KeyedGroups keyedGroups;

  public SchedulerState(ThreadPoolTaskScheduler scheduler) {
    this.scheduler = scheduler;
  }

  /**
   * The number of pending keys in each group of a scheduler, by name. The state is reached through
   * a public method of the scheduler, so this works on a proxy too.
   */
  public static Map<String, Integer> keyedSizesOf(ThreadPoolTaskScheduler scheduler) {
    return scheduler.getScheduledThreadPoolExecutor() instanceof JdkPoolView view
        ? view.state.keyedGroups().sizes()
        : Map.of();
  }

  public boolean isInitialized() {
    return executors != null;
  }

  public ErrorRouting executors() {
    ErrorRouting current = executors;
    if (current == null) {
      throw new IllegalStateException("TimeWheelScheduler not initialized");
    }
    return current;
  }

  public void setExecutors(ErrorRouting executors) {
    this.executors = executors;
  }

  /** The executor with no error handler. */
  public WheelScheduledExecutor executor() {
    return executors().plain;
  }

  public int maxPoolSize() {
    return maxPoolSize;
  }

  public void setMaxPoolSize(int maxPoolSize) {
    this.maxPoolSize = maxPoolSize;
  }

  public synchronized KeyedGroups keyedGroups() {
    if (keyedGroups == null) {
      keyedGroups = new KeyedGroups(this);
    }
    return keyedGroups;
  }

  /** Called when the executor that the groups belong to is replaced. */
  public synchronized void forgetKeyedGroups() {
    keyedGroups = null;
  }
}

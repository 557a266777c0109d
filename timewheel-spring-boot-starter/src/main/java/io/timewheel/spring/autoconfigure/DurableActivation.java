package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.DatabaseTimers;
import io.timewheel.spring.durable.internal.handler.Handlers;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.SmartLifecycle;

/**
 * Switches durable timers on by use. Their bean is lazy, so they do nothing until someone asks for
 * it. This asks on behalf of handlers and of {@code timewheel.durable.enabled=true}.
 *
 * <p>It also starts and stops them, because Spring would create a lazy bean that had a life cycle
 * of its own.
 */
final class DurableActivation implements SmartInitializingSingleton, SmartLifecycle {
  private final ConfigurableListableBeanFactory beans;
  private final Handlers handlers;
  private final boolean enabledByProperty;

  private volatile @Nullable DatabaseTimers timers;
  private volatile boolean running;

  DurableActivation(
      ConfigurableListableBeanFactory beans, Handlers handlers, boolean enabledByProperty) {
    this.beans = beans;
    this.handlers = handlers;
    this.enabledByProperty = enabledByProperty;
    handlers.onAdded(this::handlerAdded);
  }

  /** Is told of the timers as their bean is created. */
  void created(DatabaseTimers created) {
    timers = created;
  }

  /** The tables are prepared here, before a web server starts to take requests. */
  @Override
  public void afterSingletonsInstantiated() {
    if (enabledByProperty) {
      new DurablePrerequisites(beans).checkEnabled();
    }
    if (isWanted()) {
      requestBean();
    }
  }

  @Override
  public void start() {
    running = true;
    if (isWanted()) {
      switchOn(handlers.names());
    }
  }

  @Override
  public void stop() {
    synchronized (this) {
      running = false;
    }
    DatabaseTimers inUse = timers;
    if (inUse != null) {
      inUse.stop();
    }
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  private void handlerAdded(String name) {
    if (running) {
      switchOn(Set.of(name));
    }
  }

  private boolean isWanted() {
    return enabledByProperty || timers != null || !handlers.names().isEmpty();
  }

  /** Creates it, or waits for the thread that is doing so. It may be the application's own. */
  private void requestBean() {
    beans.getBeansOfType(DurableTimers.class);
  }

  private void switchOn(Set<String> names) {
    requestBean();
    DatabaseTimers inUse = timers;
    synchronized (this) {
      if (running && inUse != null) {
        inUse.start(names);
      }
    }
  }
}

package io.timewheel.spring.test;

import io.timewheel.ManualTime;
import io.timewheel.spring.TimeWheelScheduler;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.TaskSchedulerRouter;
import org.springframework.util.Assert;

/** Puts the schedulers, and the start times of {@code @Scheduled} methods, on manual time. */
final class ManualTimeInstaller
    implements BeanPostProcessor, SchedulingConfigurer, SmartInitializingSingleton {
  private final ManualTime time;
  private final ConfigurableListableBeanFactory beans;

  ManualTimeInstaller(ManualTime time, ConfigurableListableBeanFactory beans) {
    this.time = time;
    this.beans = beans;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof TimeWheelScheduler scheduler) {
      scheduler.setManualTime(time);
    }
    return bean;
  }

  @Override
  public void afterSingletonsInstantiated() {
    Assert.state(
        !beans.getBeansOfType(TimeWheelScheduler.class).isEmpty(),
        "@EnableManualTime found no TimeWheelScheduler: timewheel.enabled is false, "
            + "or the application has a scheduler of its own");
  }

  @Override
  public void configureTasks(ScheduledTaskRegistrar registrar) {
    if (registrar.getScheduler() instanceof TaskSchedulerRouter) {
      Router router = new Router();
      router.setBeanFactory(beans);
      registrar.setTaskScheduler(router);
    }
  }

  /**
   * Spring adds an initial delay to its router's clock, which is always the system's. This router
   * has the manual clock, and restates each start time on the clock of the scheduler that gets it.
   */
  private final class Router extends TaskSchedulerRouter {
    @Override
    public Clock getClock() {
      return time.clock();
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant start) {
      return super.schedule(task, restate(task, start));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant start, Duration period) {
      return super.scheduleAtFixedRate(task, restate(task, start), period);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant start, Duration delay) {
      return super.scheduleWithFixedDelay(task, restate(task, start), delay);
    }

    private Instant restate(Runnable task, Instant start) {
      Duration delay = Duration.between(getClock().instant(), start);
      return determineTargetScheduler(task).getClock().instant().plus(delay);
    }
  }
}

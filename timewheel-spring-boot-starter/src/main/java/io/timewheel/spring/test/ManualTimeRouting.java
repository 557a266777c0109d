package io.timewheel.spring.test;

import io.timewheel.ManualTime;
import io.timewheel.spring.TimeWheelScheduler;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.TaskSchedulerRouter;

/** Puts {@code @Scheduled} methods, and their start times, on manual time. */
final class ManualTimeRouting implements SchedulingConfigurer {
  private static final Log logger = LogFactory.getLog(EnableManualTime.class);

  private final ManualTime time;
  private final BeanFactory beans;

  ManualTimeRouting(ManualTime time, BeanFactory beans) {
    this.time = time;
    this.beans = beans;
  }

  @Override
  public void configureTasks(ScheduledTaskRegistrar registrar) {
    TaskScheduler chosen = registrar.getScheduler();
    if (chosen instanceof TimeWheelScheduler && chosen.getClock().equals(time.clock())) {
      return;
    }
    if (chosen != null && !(chosen instanceof TaskSchedulerRouter)) {
      logger.warn(
          "@EnableManualTime runs the @Scheduled methods on the TimeWheelScheduler, in place of the "
              + chosen.getClass().getSimpleName()
              + " that a SchedulingConfigurer has given them, which would stay in real time.");
    }
    Router router = new Router();
    router.setBeanFactory(beans);
    registrar.setTaskScheduler(router);
  }

  /** Registers the routing last, so that it comes after the application's own configurers. */
  static final class Registration implements BeanDefinitionRegistryPostProcessor {
    private static final String NAME = "manualTimeRouting";

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
      if (!registry.containsBeanDefinition(NAME)) {
        registry.registerBeanDefinition(NAME, new RootBeanDefinition(ManualTimeRouting.class));
      }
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

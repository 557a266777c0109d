package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.TimeWheelScheduler;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;

/** Settles which bean an unqualified injection gets, and says so if the wheel is not in use. */
final class SchedulerPrecedence implements BeanFactoryPostProcessor {
  static final String STOMP_SCHEDULER = "messageBrokerTaskScheduler";

  private static final Log logger = LogFactory.getLog(TimeWheelAutoConfiguration.class);

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    if (!beans.containsBeanDefinition(SchedulerConfiguration.class.getName())) {
      explainAbsence(beans);
    } else if (beans.containsBeanDefinition(STOMP_SCHEDULER)) {
      // Making the wheel primary instead would also make it the executor of @Async methods.
      beans.getBeanDefinition(STOMP_SCHEDULER).setFallback(true);
      if (beans instanceof DefaultListableBeanFactory factory) {
        factory.setAutowireCandidateResolver(
            new NotAnExecutorResolver(factory.getAutowireCandidateResolver()));
      }
    } else if (!isSchedulingEnabled(beans)) {
      // Boot adds no scheduler here, so an Executor that was unambiguous must stay so.
      beans.getBeanDefinition(SchedulerConfiguration.BEAN_NAME).setFallback(true);
    }
  }

  /** By type, because the processor's bean name differs between Spring 6 and 7. */
  private static boolean isSchedulingEnabled(ConfigurableListableBeanFactory beans) {
    return beans.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, true, false).length
        > 0;
  }

  private static void explainAbsence(ConfigurableListableBeanFactory beans) {
    if (BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
                beans, TimeWheelScheduler.class, true, false)
            .length
        == 0) {
      logger.info(
          "Timewheel is not in use, because the application has its own scheduler: "
              + OnNoOwnSchedulerCondition.ownSchedulers(beans)
              + ". To use the wheel, remove that bean or make it a TimeWheelScheduler.");
    }
  }
}

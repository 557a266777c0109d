package io.timewheel.spring.autoconfigure;

import io.timewheel.WheelScheduledExecutor;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.MergedBeanDefinitionPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;

/**
 * Keeps a {@link WheelScheduledExecutor} bean from holding up the closing of its context. Spring
 * would call its {@code close()}, which waits for running tasks; it never waits for a pool of the
 * JDK's. A destroy method that the bean's definition names is left alone.
 */
final class ExecutorBeanClosing implements MergedBeanDefinitionPostProcessor {
  @Override
  public void postProcessMergedBeanDefinition(
      RootBeanDefinition definition, Class<?> type, String name) {
    String method = definition.getDestroyMethodName();
    if (type == WheelScheduledExecutor.class
        && (method == null || method.equals(AbstractBeanDefinition.INFER_METHOD))) {
      definition.setDestroyMethodName("initiateClose");
    }
  }
}

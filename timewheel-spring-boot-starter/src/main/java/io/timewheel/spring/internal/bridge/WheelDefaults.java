package io.timewheel.spring.internal.bridge;

/** The bean that a scheduler asks for the {@code timewheel.*} properties that apply to it. */
public interface WheelDefaults {
  String BEAN_NAME = "timeWheelSchedulerDefaults";

  WheelSettings forScheduler(String beanName);
}

package io.timewheel.spring.internal.job;

import io.timewheel.spring.internal.bridge.ScheduledMethod;

/**
 * Where the job of a {@code @Scheduled} method comes from.
 *
 * @param beanName empty unless the bean is in a custom scope
 * @param number 1 if the job has the plain name, 2 if it ends in "#2", and so on
 */
record MethodOrigin(ScheduledMethod method, String beanName, int number) {}

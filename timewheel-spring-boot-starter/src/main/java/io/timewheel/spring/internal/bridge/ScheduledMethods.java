package io.timewheel.spring.internal.bridge;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.JobOptions;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.support.DelegatingErrorHandlingRunnable;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.scheduling.support.ScheduledTaskObservationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the {@code @Scheduled} method inside Spring's wrappers. The outer wrapper's {@code
 * toString()} is of no use: it also passes on that of any task registered by hand, data and all.
 *
 * <p>The wrappers are private to Spring. If one is renamed, its tasks still run, but as anonymous
 * ones that are named by their class, and a method with {@link JobOptions} stops start-up.
 */
public final class ScheduledMethods implements RuntimeHintsRegistrar {
  private static final String TRACKING =
      "org.springframework.scheduling.config.Task$OutcomeTrackingRunnable";
  private static final String REACTIVE =
      "org.springframework.scheduling.annotation.ScheduledAnnotationReactiveSupport$SubscribingRunnable";

  private static final @Nullable Field TRACKED_TASK = fieldOf(TRACKING, null, Runnable.class);
  private static final @Nullable Class<?> TRACKING_CLASS =
      TRACKED_TASK == null ? null : TRACKED_TASK.getDeclaringClass();

  private static final @Nullable Field HANDLED_TASK =
      fieldOf(DelegatingErrorHandlingRunnable.class.getName(), null, Runnable.class);

  /** Without this library, the fields of the reactive wrapper cannot even be listed. */
  private static final boolean HAS_REACTIVE_STREAMS =
      ClassUtils.isPresent("org.reactivestreams.Publisher", TaskScheduler.class.getClassLoader());

  /** Supplies an object that knows the method. */
  private static final @Nullable Field REACTIVE_CONTEXT =
      !HAS_REACTIVE_STREAMS ? null : fieldOf(REACTIVE, "contextSupplier", Supplier.class);

  /** Spring keeps one such list for each bean, so it tells the beans of one class apart. */
  private static final @Nullable Field REACTIVE_SUBSCRIPTIONS =
      !HAS_REACTIVE_STREAMS ? null : fieldOf(REACTIVE, null, List.class);

  /**
   * The field that holds the task, if the class is a tracing agent's wrapper. Datadog's agent wraps
   * what any scheduler is given. It adds its classes at run time, so they are known only by name.
   */
  private static final ClassValue<Optional<Field>> AGENTS_TASK =
      new ClassValue<>() {
        @Override
        protected Optional<Field> computeValue(Class<?> wrapper) {
          return wrapper.getName().contains(".SpringSchedulingRunnableWrapper")
              ? Optional.ofNullable(ReflectionUtils.findField(wrapper, null, Runnable.class))
                  .filter(Field::trySetAccessible)
              : Optional.empty();
        }
      };

  ScheduledMethods() {}

  /** The method that Spring has made this task of, or null. */
  public static @Nullable ScheduledMethod find(@Nullable Runnable task) {
    if (task == null) {
      return null;
    }
    return task.getClass() == TRACKING_CLASS ? methodOf(task) : find(insideAgentsWrapper(task));
  }

  /** The task inside all the wrappers that are known here. */
  static Object unwrap(Object task) {
    if (task instanceof SeriesTracing.Traced wrapped) {
      return unwrap(wrapped.original());
    }
    if (HANDLED_TASK != null && task.getClass() == DelegatingErrorHandlingRunnable.class) {
      return unwrap(read(HANDLED_TASK, task));
    }
    Object inner =
        task.getClass() == TRACKING_CLASS ? read(TRACKED_TASK, task) : insideAgentsWrapper(task);
    return inner == null ? task : unwrap(inner);
  }

  /** Null if the task is not an agent's wrapper. */
  private static @Nullable Runnable insideAgentsWrapper(Object task) {
    Field field = AGENTS_TASK.get(task.getClass()).orElse(null);
    return field == null ? null : (Runnable) ReflectionUtils.getField(field, task);
  }

  /** Whether this is one of Spring's own tasks, whose {@code toString()} is the method's name. */
  static boolean isMethod(Object task) {
    return task.getClass() == ScheduledMethodRunnable.class
        || task.getClass().getName().equals(REACTIVE);
  }

  /** Whether this is Spring's error-handling wrapper directly around the task. */
  @SuppressWarnings("ReferenceEquality")
  static boolean onlyHandlesErrorsOf(Runnable wrapper, Runnable task) {
    return HANDLED_TASK != null
        && wrapper.getClass() == DelegatingErrorHandlingRunnable.class
        && read(HANDLED_TASK, wrapper) == task;
  }

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
    Stream.of(TRACKED_TASK, HANDLED_TASK, REACTIVE_CONTEXT, REACTIVE_SUBSCRIPTIONS)
        .filter(Objects::nonNull)
        .forEach(hints.reflection()::registerField);
  }

  private static @Nullable ScheduledMethod methodOf(Runnable outer) {
    Object task = unwrap(outer);
    if (task instanceof ScheduledMethodRunnable plain) {
      Class<?> beanClass = AopProxyUtils.ultimateTargetClass(plain.getTarget());
      Method method = AopUtils.getMostSpecificMethod(plain.getMethod(), beanClass);
      return new ScheduledMethod(
          plain.getTarget(),
          ClassUtils.getUserClass(beanClass),
          method,
          false,
          outer,
          optionsOf(method));
    }
    if (isMethod(task) && REACTIVE_CONTEXT != null && REACTIVE_SUBSCRIPTIONS != null) {
      var context =
          (ScheduledTaskObservationContext) ((Supplier<?>) read(REACTIVE_CONTEXT, task)).get();
      Method method = context.getMethod();
      Class<?> beanClass = context.getTargetClass();
      return new ScheduledMethod(
          read(REACTIVE_SUBSCRIPTIONS, task),
          Proxy.isProxyClass(beanClass) ? method.getDeclaringClass() : beanClass,
          method,
          true,
          outer,
          optionsOf(method));
    }
    return null;
  }

  private static @Nullable JobOptions optionsOf(Method method) {
    return AnnotatedElementUtils.findMergedAnnotation(method, JobOptions.class);
  }

  private static Object read(@Nullable Field field, Object wrapper) {
    return requireNonNull(ReflectionUtils.getField(requireNonNull(field), wrapper));
  }

  /** The wrapper's field with this name, if one is given, and type. Null if none can be read. */
  static @Nullable Field fieldOf(String wrapperClass, @Nullable String name, Class<?> type) {
    ClassLoader loader = TaskScheduler.class.getClassLoader();
    if (!ClassUtils.isPresent(wrapperClass, loader)) {
      return null;
    }
    Field field =
        ReflectionUtils.findField(ClassUtils.resolveClassName(wrapperClass, loader), name, type);
    return field != null && field.trySetAccessible() ? field : null;
  }
}

package io.timewheel.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.TimeWheelScheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskExecutor;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/**
 * Starts each combination of executors and schedulers with and without the starter. Everything must
 * resolve alike, except that the wheel is there in place of Boot's scheduler, or of none.
 */
class ResolutionMatrixTest {
  static class Nothing {}

  static class PlainExecutorByName {
    @Bean
    Executor taskExecutor() {
      return Executors.newCachedThreadPool(new CustomizableThreadFactory("named-"));
    }
  }

  static class PlainExecutorService {
    @Bean
    ExecutorService pool() {
      return Executors.newCachedThreadPool(new CustomizableThreadFactory("plain-"));
    }
  }

  static class SpringsExecutorDeclaredAsPlain {
    @Bean
    Executor mine() {
      return new ThreadPoolTaskExecutor();
    }
  }

  static class TwoExecutors {
    @Bean
    ThreadPoolTaskExecutor first() {
      return new ThreadPoolTaskExecutor();
    }

    @Bean
    ThreadPoolTaskExecutor second() {
      return new ThreadPoolTaskExecutor();
    }
  }

  static class FallbackExecutor {
    @Bean
    @Fallback
    ThreadPoolTaskExecutor unlessThereIsAnother() {
      return new ThreadPoolTaskExecutor();
    }
  }

  static class ExecutorForQualifiedUse {
    @Bean(defaultCandidate = false)
    ThreadPoolTaskExecutor reports() {
      return new ThreadPoolTaskExecutor();
    }
  }

  @Import(ExecutorForQualifiedUse.class)
  static class OwnExecutorAndOneForQualifiedUse {
    @Bean
    ThreadPoolTaskExecutor main() {
      return new ThreadPoolTaskExecutor();
    }
  }

  @EnableScheduling
  static class Scheduling {}

  static class OwnScheduler {
    @Bean
    ThreadPoolTaskScheduler own() {
      return new ThreadPoolTaskScheduler();
    }
  }

  /** As Spring Modulith's moments module does: too late for Boot to add its scheduler. */
  @AutoConfiguration(after = TaskSchedulingAutoConfiguration.class)
  @EnableScheduling
  static class LibraryEnablesSchedulingLate {}

  @AutoConfiguration(
      after = TimeWheelAutoConfiguration.class,
      before = TaskSchedulingAutoConfiguration.class)
  static class LibraryDeclaresTaskSchedulerEarly {
    @Bean
    ThreadPoolTaskScheduler taskScheduler() {
      return new ThreadPoolTaskScheduler();
    }
  }

  @AutoConfiguration(after = TaskSchedulingAutoConfiguration.class)
  static class LibraryFillsInAScheduler {
    @Bean
    @ConditionalOnMissingBean(TaskScheduler.class)
    ThreadPoolTaskScheduler library() {
      return new ThreadPoolTaskScheduler();
    }
  }

  @AutoConfiguration
  static class NoLibrary {}

  @EnableAsync
  static class Probe {
    @Autowired ObjectProvider<Executor> executor;
    @Autowired ObjectProvider<TaskExecutor> anyTaskExecutor;
    @Autowired ObjectProvider<AsyncTaskExecutor> asyncExecutor;
    @Autowired ObjectProvider<TaskScheduler> scheduler;

    @Autowired(required = false)
    Map<String, Executor> all = Map.of();

    @Bean
    AsyncMethod asyncMethod() {
      return new AsyncMethod();
    }
  }

  static class AsyncMethod {
    @Async
    public CompletableFuture<String> thread() {
      return CompletableFuture.completedFuture(Thread.currentThread().getName());
    }
  }

  static List<Arguments> applications() {
    List<Arguments> all = new ArrayList<>();
    for (Class<?> executors :
        List.of(
            Nothing.class,
            PlainExecutorByName.class,
            PlainExecutorService.class,
            SpringsExecutorDeclaredAsPlain.class,
            FallbackExecutor.class,
            ExecutorForQualifiedUse.class,
            OwnExecutorAndOneForQualifiedUse.class,
            TwoExecutors.class)) {
      for (Class<?> scheduling : List.of(Nothing.class, Scheduling.class, OwnScheduler.class)) {
        for (Class<?> library :
            List.of(
                NoLibrary.class,
                LibraryEnablesSchedulingLate.class,
                LibraryDeclaresTaskSchedulerEarly.class,
                LibraryFillsInAScheduler.class)) {
          all.add(Arguments.of(executors, scheduling, library));
        }
      }
    }
    return all;
  }

  @ParameterizedTest
  @MethodSource("applications")
  void resolvesAsWithoutTheStarter(Class<?> executors, Class<?> scheduling, Class<?> library) {
    var runner =
        new ApplicationContextRunner()
            .withUserConfiguration(executors, scheduling, Probe.class)
            .withConfiguration(
                AutoConfigurations.of(
                    TimeWheelAutoConfiguration.class,
                    TaskExecutionAutoConfiguration.class,
                    TaskSchedulingAutoConfiguration.class,
                    library));
    Map<String, String> expected = observe(runner.withPropertyValues("timewheel.enabled=false"));
    boolean added = expected.get("scheduler").equals("none");
    boolean replaced =
        scheduling == Scheduling.class && library != LibraryDeclaresTaskSchedulerEarly.class;
    if (added) {
      expected.put("scheduler", "taskScheduler");
      // Spring matches a bean by every supertype, so a lookup with no other candidate finds this.
      expected.replaceAll(
          (what, bean) ->
              what.startsWith("look up") && bean.equals("none") ? "taskScheduler" : bean);
    }
    expected.put("wheel", String.valueOf(added || replaced));

    assertThat(observe(runner)).isEqualTo(expected);
  }

  private static Map<String, String> observe(ApplicationContextRunner runner) {
    Map<String, String> seen = new TreeMap<>();
    runner.run(
        context -> {
          Probe probe = context.getBean(Probe.class);
          seen.put("executor", nameOf(probe.executor, context));
          seen.put("task executor", nameOf(probe.anyTaskExecutor, context));
          seen.put("async executor", nameOf(probe.asyncExecutor, context));
          seen.put("scheduler", nameOf(probe.scheduler, context));
          for (Class<?> type :
              List.of(
                  Executor.class,
                  TaskExecutor.class,
                  AsyncTaskExecutor.class,
                  TaskScheduler.class)) {
            seen.put(
                "look up " + type.getSimpleName(), nameOf(context.getBeanProvider(type), context));
          }
          seen.put("all executors", new TreeSet<>(probe.all.keySet()).toString());
          seen.put(
              "@Async", context.getBean(AsyncMethod.class).thread().get().replaceAll("\\d+$", ""));
          seen.put(
              "wheel", String.valueOf(!context.getBeansOfType(TimeWheelScheduler.class).isEmpty()));
        });
    return seen;
  }

  private static String nameOf(ObjectProvider<?> provider, ApplicationContext context) {
    try {
      Object bean = provider.getIfAvailable();
      return Stream.of(context.getBeanDefinitionNames())
          .filter(name -> context.getBean(name) == bean)
          .findFirst()
          .orElse("none");
    } catch (org.springframework.beans.factory.NoUniqueBeanDefinitionException e) {
      return "ambiguous";
    }
  }
}

package io.timewheel.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.autoconfigure.ResolutionMatrixTest.AsyncMethod;
import io.timewheel.spring.autoconfigure.ResolutionMatrixTest.FallbackExecutor;
import io.timewheel.spring.autoconfigure.ResolutionMatrixTest.OwnExecutorAndOneForQualifiedUse;
import io.timewheel.spring.autoconfigure.ResolutionMatrixTest.Probe;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.config.DependencyDescriptor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ContextAnnotationAutowireCandidateResolver;
import org.springframework.core.task.TaskExecutor;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/**
 * A wheel that replaces no scheduler, in applications that rank or resolve beans in their own way.
 */
class AddedSchedulerTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(TimeWheelAutoConfiguration.class));

  static class SchedulerForQualifiedUse {
    @Bean(defaultCandidate = false)
    ThreadPoolTaskScheduler audits() {
      return new ThreadPoolTaskScheduler();
    }
  }

  record Greeter(String greeting) {}

  @Test
  void besideAFallbackExecutorItStillGetsTheProperties() {
    runner
        .withUserConfiguration(FallbackExecutor.class)
        .withPropertyValues("timewheel.max-pending=1")
        .run(
            context -> {
              TimeWheelScheduler wheel = context.getBean(TimeWheelScheduler.class);
              wheel.schedule(() -> {}, Instant.MAX);
              assertThatExceptionOfType(TaskRejectedException.class)
                  .isThrownBy(() -> wheel.schedule(() -> {}, Instant.MAX));
            });
  }

  @ParameterizedTest
  @ValueSource(classes = {FallbackExecutor.class, OwnExecutorAndOneForQualifiedUse.class})
  void itOutranksASchedulerForQualifiedUseButDoesNotMoveAsyncMethods(Class<?> executors) {
    var app = runner.withUserConfiguration(executors, SchedulerForQualifiedUse.class, Probe.class);
    app.withPropertyValues("timewheel.enabled=false")
        .run(
            without ->
                app.run(
                    with -> {
                      assertThat(with.getBean(TaskScheduler.class))
                          .isInstanceOf(TimeWheelScheduler.class);
                      assertThat(with.getBean(AsyncMethod.class).thread().get())
                          .isEqualTo(without.getBean(AsyncMethod.class).thread().get());
                    }));
  }

  @Test
  void theApplicationsOwnResolverStillSuggestsValues() {
    runner
        .withInitializer(
            context ->
                ((DefaultListableBeanFactory) context.getBeanFactory())
                    .setAutowireCandidateResolver(
                        new ContextAnnotationAutowireCandidateResolver() {
                          @Override
                          public Object getSuggestedValue(DependencyDescriptor dependency) {
                            return dependency.getDependencyType() == String.class ? "hello" : null;
                          }
                        }))
        .withBean(Greeter.class)
        .run(context -> assertThat(context.getBean(Greeter.class).greeting()).isEqualTo("hello"));
  }

  @Test
  void theBeanFactoryCanStillBeCopied() {
    runner.run(
        context -> {
          var copy = new DefaultListableBeanFactory();
          copy.copyConfigurationFrom(context.getBeanFactory());
          assertThat(copy.getAutowireCandidateResolver())
              .isInstanceOf(AddedSchedulerInjection.class);
        });
  }

  @Test
  void aChildContextInjectsItAsItsParentDoes() {
    runner
        .withUserConfiguration(OwnExecutorAndOneForQualifiedUse.class)
        .run(
            parent ->
                runner
                    .withParent(parent)
                    .withUserConfiguration(Probe.class)
                    .run(
                        child -> {
                          Probe probe = child.getBean(Probe.class);
                          assertThat(probe.scheduler.getObject())
                              .isSameAs(parent.getBean("taskScheduler"));
                          assertThat(probe.all).containsOnlyKeys("main");
                        }));
  }

  record Client(TaskExecutor executor) {}

  /** That is how {@code @MockitoBean} finds the bean to replace. */
  @Test
  void anEarlyPostProcessorDoesNotTakeItForAnExecutor() throws Exception {
    var dependency = new DependencyDescriptor(Client.class.getDeclaredField("executor"), true);
    var candidate = new AtomicBoolean(true);
    runner
        .withInitializer(
            context ->
                context.addBeanFactoryPostProcessor(
                    beans -> candidate.set(beans.isAutowireCandidate("taskScheduler", dependency))))
        .run(context -> assertThat(context).hasSingleBean(TimeWheelScheduler.class));
    assertThat(candidate).isFalse();
  }
}

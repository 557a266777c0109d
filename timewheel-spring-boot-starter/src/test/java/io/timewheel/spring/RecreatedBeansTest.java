package io.timewheel.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.timewheel.ExpiringMap;
import io.timewheel.KeyedTimers;
import io.timewheel.ManualTime;
import io.timewheel.spring.autoconfigure.TimeWheelAutoConfiguration;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.ObjectFactory;
import org.springframework.beans.factory.config.Scope;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.Assert;
import reactor.core.publisher.Mono;

/** Beans that are destroyed and created again, as in Spring Cloud's refresh scope. */
@ExtendWith(OutputCaptureExtension.class)
class RecreatedBeansTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  private final RefreshScope scope = new RefreshScope();
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(TimeWheelAutoConfiguration.class))
          .withUserConfiguration(ScheduledJobsTest.OnManualTime.class)
          .withInitializer(app -> app.getBeanFactory().registerScope("refresh", scope));

  static class Tokens {
    final List<String> expired = new ArrayList<>();
    final ExpiringMap<String, String> values;
    final KeyedTimers<String> keys;

    Tokens(TimeWheelScheduler scheduler) {
      values = scheduler.expiringMap("tokens", (key, value) -> expired.add(value));
      keys = scheduler.keyed("devices", this::onExpiry);
    }

    private void onExpiry(String key) {
      expired.add(key);
    }
  }

  @Test
  void theNewBeanGetsTheGroupsWithTheirEntries() {
    with(Tokens.class, "tokens")
        .run(
            app -> {
              app.getBean(Tokens.class).values.put("key", "value", MINUTE);
              app.getBean(Tokens.class).keys.schedule("device", MINUTE.multipliedBy(2));
              var old = new WeakReference<>(app.getBean(Tokens.class));
              scope.refresh();

              Tokens fresh = app.getBean(Tokens.class);
              assertThat(fresh.values.get("key")).isEqualTo("value");
              awaitCollection(old);
              advance(app, 2);
              assertThat(fresh.expired).containsExactly("value", "device");
            });
  }

  @Test
  void anEntryThatExpiresBeforeThereIsANewBeanGoesToTheOldOne() {
    with(Tokens.class, "tokens")
        .run(
            app -> {
              Tokens old = app.getBean(Tokens.class);
              old.values.put("key", "value", MINUTE);
              scope.refresh();
              advance(app, 1);
              assertThat(old.expired).containsExactly("value");
            });
  }

  @Test
  void aSingletonThatIsCreatedAgainGetsItsGroups(CapturedOutput output) {
    runner
        .withBean("tokens", Tokens.class)
        .run(
            app -> {
              app.getBean(Tokens.class).values.put("key", "value", MINUTE);
              ((DefaultListableBeanFactory) app.getBeanFactory()).destroySingleton("tokens");
              Tokens fresh = app.getBean(Tokens.class);
              advance(app, 1);
              assertThat(fresh.expired).containsExactly("value");
              assertThat(output).containsOnlyOnce("keyed group 'tokens'");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"singleton", "refresh", "prototype"})
  void anotherBeanOfTheSameClassIsAClash(String scopeName) {
    inScope(scopeName, Tokens.class, "first", "second")
        .run(
            app -> {
              Tokens first = app.getBean("first", Tokens.class);
              assertThatThrownBy(() -> app.getBean("second"))
                  .hasRootCauseInstanceOf(IllegalArgumentException.class);
              first.values.put("key", "value", MINUTE);
              advance(app, 1);
              assertThat(first.expired).containsExactly("value");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"prototype", "session"})
  void aSecondLiveInstanceOfOneBeanIsAClash(String scopeName) {
    inScope(scopeName, Tokens.class, "tokens")
        .withInitializer(app -> app.getBeanFactory().registerScope("session", scope))
        .run(
            app -> {
              app.getBean("tokens");
              scope.remove("tokens");
              assertThatThrownBy(() -> app.getBean("tokens"))
                  .hasRootCauseInstanceOf(IllegalArgumentException.class);
            });
  }

  @Test
  void aBeanInAnyScopeGetsItsGroupsOnceTheOldInstanceIsDestroyed() {
    inScope("reload", Tokens.class, "tokens")
        .withInitializer(app -> app.getBeanFactory().registerScope("reload", scope))
        .run(
            app -> {
              app.getBean(Tokens.class).values.put("key", "value", MINUTE);
              for (int i = 0; i < 2; i++) {
                scope.refresh();
                assertThat(app.getBean(Tokens.class).values.get("key")).isEqualTo("value");
              }
            });
  }

  static class FailsOnce extends Tokens {
    FailsOnce(TimeWheelScheduler scheduler, AtomicInteger attempts) {
      super(scheduler);
      Assert.state(attempts.incrementAndGet() > 1, "A bad property");
    }
  }

  @Test
  void aBeanWhoseFirstCreationFailedCanBeCreatedAgain() {
    with(FailsOnce.class, "tokens")
        .withBean(AtomicInteger.class, () -> new AtomicInteger())
        .run(
            app -> {
              assertThatThrownBy(() -> app.getBean("tokens")).hasRootCauseMessage("A bad property");

              Tokens tokens = app.getBean(Tokens.class);
              tokens.values.put("key", "value", MINUTE);
              advance(app, 1);

              assertThat(tokens.expired).containsExactly("value");
            });
  }

  static class AsksTwice {
    final List<Tokens> both;

    AsksTwice(TimeWheelScheduler scheduler) {
      both = List.of(new Tokens(scheduler), new Tokens(scheduler));
    }
  }

  @Test
  void twoUsersInsideOneBeanAreAClash() {
    runner
        .withBean(AsksTwice.class)
        .run(
            app ->
                assertThat(app)
                    .getFailure()
                    .hasRootCauseInstanceOf(IllegalArgumentException.class));
  }

  @Test
  void aSecondCallOutsideTheCreationOfABeanIsAClash() {
    with(Tokens.class, "tokens")
        .run(
            app -> {
              app.getBean(Tokens.class);
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> new Tokens(app.getBean(TimeWheelScheduler.class)));
            });
  }

  static class Both implements Consumer<String>, BiConsumer<String, String> {
    @Override
    public void accept(String key) {}

    @Override
    public void accept(String key, String value) {}
  }

  @Test
  void anotherHandlerOrKindUnderTheSameNameIsAClash() {
    with(Tokens.class, "tokens")
        .run(
            app -> {
              Tokens tokens = app.getBean(Tokens.class);
              TimeWheelScheduler scheduler = app.getBean(TimeWheelScheduler.class);
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> scheduler.expiringMap("tokens", (key, value) -> {}))
                  .withMessageContaining("'tokens'");
              scheduler.keyed("both", new Both());
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> scheduler.expiringMap("both", new Both()))
                  .withMessageContaining("'both'");
              tokens.values.put("key", "value", MINUTE);
              advance(app, 1);
              assertThat(tokens.expired).containsExactly("value");
            });
  }

  abstract static class Counting {
    int runs;
  }

  static class Annotated extends Counting {
    @Scheduled(initialDelay = 60_000, fixedRate = 120_000)
    @Scheduled(initialDelay = 120_000, fixedDelay = 120_000)
    @JobOptions(name = "report")
    void run() {
      runs++;
    }
  }

  static class Reactive extends Counting {
    @Scheduled(initialDelay = 60_000, fixedRate = 60_000)
    @JobOptions(name = "report")
    Mono<Void> run() {
      return Mono.fromRunnable(() -> runs++);
    }
  }

  static class AtRunTime extends Counting {
    AtRunTime(TimeWheelScheduler scheduler) {
      scheduler.job("report", () -> runs++, JobTest.every(60));
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {Annotated.class, Reactive.class, AtRunTime.class})
  void aPauseHoldsForTheNewBean(Class<? extends Counting> type) {
    with(type, "reports")
        .run(
            app -> {
              var old = new WeakReference<>(app.getBean(type));
              advance(app, 1);
              job(app, "report").pause();
              scope.refresh();
              app.getBean(type);
              scope.refresh();

              Counting fresh = app.getBean(type);
              advance(app, 10);
              assertThat(fresh.runs).isZero();
              assertThat(jobs(app)).containsExactly("report PAUSED");
              awaitCollection(old);

              job(app, "report").resume();
              advance(app, 2);
              assertThat(fresh.runs).isEqualTo(2);
              scope.refresh();
              app.getBean(type);
              assertThat(jobs(app)).containsExactly("report SCHEDULED");
            });
  }

  @EnableAsync
  static class Proxying {}

  static class Proxied extends Annotated {
    @Async
    public void other() {}
  }

  static class ProxiedReactive extends Reactive {
    @Async
    public void other() {}
  }

  @ParameterizedTest
  @ValueSource(classes = {Proxied.class, ProxiedReactive.class})
  void theJobsOfABeanInAProxyEndWithIt(Class<?> type) {
    with(type, "reports")
        .withUserConfiguration(Proxying.class)
        .run(
            app -> {
              app.getBean(type);
              job(app, "report").pause();
              scope.refresh();
              // Not the first bean, which Spring's cache of proxy classes holds on to.
              var old = new WeakReference<>(AopProxyUtils.getSingletonTarget(app.getBean(type)));
              assertThat(old.refersTo(null)).isFalse();
              scope.refresh();
              app.getBean(type);
              assertThat(jobs(app)).containsExactly("report PAUSED");
              awaitCollection(old);
            });
  }

  @ParameterizedTest
  @ValueSource(classes = {Annotated.class, AtRunTime.class})
  void cancellingForgetsThePause(Class<?> type) {
    with(type, "reports")
        .run(
            app -> {
              app.getBean(type);
              job(app, "report").pause();
              job(app, "report").cancel();
              scope.refresh();
              app.getBean(type);
              assertThat(jobs(app)).containsExactly("report SCHEDULED");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"report", "report#2"})
  void beansOfOneClassKeepTheirOwnNamesAndPausesInAnyOrder(String paused) {
    with(Annotated.class, "first", "second")
        .run(
            app -> {
              app.getBean("first");
              app.getBean("second");
              job(app, paused).pause();
              List<String> before = jobs(app);
              scope.refresh();

              Counting second = app.getBean("second", Counting.class);
              Counting first = app.getBean("first", Counting.class);
              assertThat(jobs(app)).isEqualTo(before);
              advance(app, 1);
              assertThat(List.of(first.runs, second.runs))
                  .isEqualTo(paused.equals("report") ? List.of(0, 1) : List.of(1, 0));
            });
  }

  private <T> ApplicationContextRunner with(Class<T> type, String... names) {
    return inScope("refresh", type, names);
  }

  private <T> ApplicationContextRunner inScope(String scopeName, Class<T> type, String... names) {
    return runner.withInitializer(
        app -> {
          for (String name : names) {
            var definition = new RootBeanDefinition(type);
            definition.setScope(scopeName);
            definition.setLazyInit(true);
            ((BeanDefinitionRegistry) app).registerBeanDefinition(name, definition);
          }
        });
  }

  private static List<String> jobs(ApplicationContext app) {
    return app.getBean(TimeWheelScheduler.class).getJobs().stream()
        .map(job -> job.name() + " " + job.status().state())
        .toList();
  }

  private static Job job(ApplicationContext app, String name) {
    return app.getBean(TimeWheelScheduler.class).findJob(name).orElseThrow();
  }

  private static void advance(ApplicationContext app, long minutes) {
    app.getBean(ManualTime.class).advance(Duration.ofMinutes(minutes));
  }

  private static void awaitCollection(WeakReference<?> reference) {
    await()
        .until(
            () -> {
              System.gc();
              return reference.refersTo(null);
            });
  }

  /** A refresh destroys the beans. Each is created again when it is next asked for. */
  private static final class RefreshScope implements Scope {
    private final Map<String, Object> beans = new HashMap<>();
    private final List<Runnable> destructions = new ArrayList<>();

    void refresh() {
      beans.clear();
      destructions.forEach(Runnable::run);
      destructions.clear();
    }

    @Override
    public Object get(String name, ObjectFactory<?> factory) {
      return beans.computeIfAbsent(name, unused -> factory.getObject());
    }

    @Override
    public Object remove(String name) {
      return beans.remove(name);
    }

    @Override
    public void registerDestructionCallback(String name, Runnable callback) {
      destructions.add(callback);
    }

    @Override
    public Object resolveContextualObject(String key) {
      return null;
    }

    @Override
    public String getConversationId() {
      return null;
    }
  }
}

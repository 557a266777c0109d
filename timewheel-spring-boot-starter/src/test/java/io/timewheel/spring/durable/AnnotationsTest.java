package io.timewheel.spring.durable;

import static java.lang.annotation.RetentionPolicy.RUNTIME;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.ManualTime;
import io.timewheel.spring.autoconfigure.DurableTimersAutoConfiguration;
import io.timewheel.spring.test.EnableManualTime;
import java.lang.annotation.Retention;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.context.support.SimpleThreadScope;
import org.springframework.core.annotation.AliasFor;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.web.context.request.RequestScope;
import reactor.core.publisher.Mono;

/** The durable annotations work where {@code @Scheduled} does, or start-up says why not. */
@ExtendWith(OutputCaptureExtension.class)
class AnnotationsTest {
  private static final List<String> calls = new ArrayList<>();

  @EnableManualTime
  static class Database {
    @Bean
    DataSource dataSource() {
      return new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
    }

    @Bean
    JdbcTransactionManager transactionManager(DataSource dataSource) {
      return new JdbcTransactionManager(dataSource);
    }
  }

  @EnableTransactionManagement(proxyTargetClass = true)
  static class ClassProxies {}

  @EnableTransactionManagement
  static class InterfaceProxies {}

  private static ApplicationContextRunner with(Class<?>... beans) {
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(DurableTimersAutoConfiguration.class))
        .withInitializer(
            app -> {
              app.getBeanFactory().registerScope("refresh", new SimpleThreadScope());
              app.getBeanFactory().registerScope("request", new RequestScope());
            })
        .withAllowCircularReferences(true)
        .withUserConfiguration(Database.class)
        .withUserConfiguration(beans);
  }

  private static void advance(ApplicationContext app, int hours) {
    app.getBean(ManualTime.class).advance(Duration.ofHours(hours));
  }

  private static Instant next(ApplicationContext app) {
    return app.getBean(DurableTimers.class).find("job", DurableScheduled.KEY).orElseThrow().dueAt();
  }

  private static void assertStops(ApplicationContextRunner runner, String... parts) {
    runner.run(app -> assertThat(app).getFailure().hasMessageContainingAll(parts));
  }

  @BeforeEach
  void forgetCalls() {
    calls.clear();
  }

  static class Configurable {
    @DurableScheduled(
        name = "${name:job}",
        cron = "${cron:}",
        zone = "${zone:}",
        fixedRate = "${rate:}",
        initialDelay = "${first:}")
    public void run() {
      calls.add("run");
    }
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      value = {
        "cron=0 0 12 * * *, zone=EST, 17:00",
        "cron=0 0 12 * * *, zone=PST, 20:00",
        "cron=0 0 12 * * *, zone=GMT+5:30, 06:30",
        "cron=0 0 12 * * *, zone=+02:00, 10:00",
        "cron=#{'0 0 ' + 2 * 3 + ' * * *'}, zone=#{'UTC'}, 06:00",
        "rate=1h, first=#{60 * 1000}, 00:01",
        "rate=PT1H, first=pt2m, 00:02",
        "rate=5000, first=1h30m, 01:30"
      })
  void takesTheSpellingsOfScheduled(String one, String other, String time) {
    with(Configurable.class)
        .withPropertyValues(one, other)
        .run(app -> assertThat(next(app)).isEqualTo("2000-01-01T" + time + ":00Z"));
  }

  @Test
  void aSingleRunIsRefusedWithTheWayToIt() {
    assertStops(
        with(Configurable.class).withPropertyValues("first=1h"),
        "Configurable.run",
        "scheduleIfAbsent");
  }

  @Retention(RUNTIME)
  @DurableScheduled(cron = "@daily")
  @interface Daily {
    @AliasFor(annotation = DurableScheduled.class)
    String name();
  }

  @Retention(RUNTIME)
  @DurableHandler("composed")
  @interface Composed {}

  interface WithDefault {
    @DurableScheduled(cron = "@daily")
    default void byDefault() {
      calls.add("default");
    }

    @DurableScheduled(cron = "@daily")
    void declared();
  }

  static class Base {
    @DurableScheduled(cron = "@daily")
    @SuppressWarnings("UnusedMethod")
    private void hidden() {
      calls.add("private");
    }

    @DurableScheduled(name = "replaced", cron = "@hourly")
    void overridden() {}
  }

  static class EveryShape extends Base implements WithDefault {
    @Override
    public void declared() {
      calls.add("interface");
    }

    @Override
    @Daily(name = "overridden")
    void overridden() {
      calls.add("overridden");
    }

    @DurableScheduled(name = "morning", cron = "0 0 6 * * *")
    @DurableScheduled(name = "evening", cron = "0 0 18 * * *")
    @DurableScheduled(name = "off", cron = "-")
    @Daily(name = "midnight")
    void repeated() {
      calls.add("repeated");
    }

    @DurableScheduled(cron = "@daily")
    static int counted() {
      calls.add("static");
      return 1;
    }

    /** As Kotlin names an internal function. */
    @DurableScheduled(cron = "@daily")
    final void run$shop() {
      calls.add("internal");
    }

    @Composed
    boolean handle(String key) {
      return calls.add(key);
    }
  }

  @Test
  void worksOnEveryShapeOfMethod() {
    with(EveryShape.class)
        .run(
            app -> {
              app.getBean(DurableTimers.class).schedule("composed", "composed", Duration.ZERO);
              advance(app, 24);
              assertThat(calls)
                  .containsExactlyInAnyOrder(
                      "default",
                      "interface",
                      "private",
                      "overridden",
                      "repeated",
                      "repeated",
                      "repeated",
                      "static",
                      "internal",
                      "composed");
            });
  }

  static class ReturnsAFuture {
    @DurableScheduled(cron = "@daily")
    CompletableFuture<Void> run() {
      return new CompletableFuture<>();
    }
  }

  static class ReturnsAMono {
    @DurableHandler("job")
    Mono<Void> run(String key) {
      return Mono.empty();
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {ReturnsAFuture.class, ReturnsAMono.class})
  void aMethodThatEndsBeforeItsWorkIsRefused(Class<?> type) {
    assertStops(with().withBean("hasty", type), "bean 'hasty'", "Wait for the work");
  }

  static class RepeatedWithoutNames {
    @DurableScheduled(cron = "@daily")
    @DurableScheduled(cron = "@hourly")
    void run() {}
  }

  @Test
  void aClashOfNamesSaysWhoseAndWhatToDo() {
    assertStops(
        with()
            .withBean("east", Configurable.class)
            .withBean("west", Configurable.class)
            .withPropertyValues("cron=@daily"),
        "bean 'east'",
        "bean 'west'",
        "one bean that calls both");
    assertStops(
        with().withBean("twice", RepeatedWithoutNames.class), "bean 'twice'", "a name of its own");
  }

  static class Proxied implements Runnable {
    @Override
    @Transactional
    public void run() {}
  }

  static class FinalMethod extends Proxied {
    @DurableScheduled(cron = "@daily")
    public final void job() {}
  }

  static class PrivateMethod extends Proxied {
    @DurableScheduled(cron = "@daily")
    @SuppressWarnings("UnusedMethod")
    private void job() {}
  }

  static class FromAnotherPackage extends org.springframework.durable.WithPackagePrivateHandler {
    @Transactional
    public void other() {}
  }

  @ParameterizedTest
  @ValueSource(classes = {FinalMethod.class, PrivateMethod.class, FromAnotherPackage.class})
  void aMethodThatAClassProxyCannotInterceptIsRefused(Class<?> type) {
    assertStops(
        with(ClassProxies.class).withBean("jobs", type), "bean 'jobs'", "public and not final");
  }

  @Test
  void aMethodThatAnInterfaceProxyLacksIsRefused() {
    assertStops(
        with(InterfaceProxies.class).withBean("jobs", FinalMethod.class),
        "bean 'jobs'",
        "Declare it in an interface");
  }

  static class PerRequest {
    @Bean
    @Scope(value = "request", proxyMode = ScopedProxyMode.TARGET_CLASS)
    Worker jobs() {
      return new Worker();
    }
  }

  @Test
  void aScopeThatHandlersCannotReachIsRefused() {
    assertStops(with(PerRequest.class), "'jobs'", "singleton");
  }

  static class Refreshed {
    @Bean
    @Scope(value = "refresh", proxyMode = ScopedProxyMode.TARGET_CLASS)
    Configurable jobs() {
      return new Configurable();
    }
  }

  /** Has the name of Spring Cloud's. */
  @SuppressWarnings("serial")
  static class RefreshScopeRefreshedEvent extends ApplicationEvent {
    RefreshScopeRefreshedEvent() {
      super("all");
    }
  }

  private static void refresh(ConfigurableApplicationContext app, String setting) {
    TestPropertyValues.of(setting).applyTo(app);
    app.getBeanFactory().destroyScopedBean("scopedTarget.jobs");
    app.publishEvent(new RefreshScopeRefreshedEvent());
  }

  @Test
  void aRefreshedBeanGetsItsNewSchedule(CapturedOutput output) {
    with(Refreshed.class)
        .withPropertyValues("cron=-")
        .run(
            app -> {
              refresh(app, "cron=@yearly");
              assertThat(next(app)).isEqualTo("2001-01-01T00:00:00Z");
              refresh(app, "cron=@hourly");
              advance(app, 2);
              assertThat(calls).hasSize(2);
              assertThat(output).doesNotContain("restart");

              refresh(app, "name=renamed");
              refresh(app, "cron=-");
              advance(app, 1);
              assertThat(calls).hasSize(3);
              assertThat(output).contains("bean 'jobs'", "[job]", "restart", "pause");
            });
  }

  static class Numbered {
    private static int created;
    private final int number = ++created;

    @DurableScheduled(cron = "@hourly")
    void run() {
      calls.add("instance " + number);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"singleton", "refresh"})
  void aBeanThatIsCreatedAgainGetsTheRuns(String scope) {
    Numbered.created = 0;
    with()
        .withBean("jobs", Numbered.class, Numbered::new, bean -> bean.setScope(scope))
        .run(
            app -> {
              advance(app, 1);
              if (scope.equals("refresh")) {
                app.getBeanFactory().destroyScopedBean("jobs");
              } else {
                ((DefaultListableBeanFactory) app.getBeanFactory()).destroySingleton("jobs");
              }
              advance(app, 1);
              assertThat(calls).containsExactly("instance 1", "instance 2");
            });
  }

  public interface Work {
    @DurableHandler("job")
    void work(String key);
  }

  /** Not public, so that a public subclass gets a bridge method. */
  static class Worker implements Work {
    static DurableTimers timers;

    @Override
    @Transactional
    public void work(String key) {
      TransactionSynchronizationManager.registerSynchronization(
          new TransactionSynchronization() {
            @Override
            public void afterCommit() {
              calls.add(timers.find("job", key).isEmpty() ? "one commit" : "two commits");
            }
          });
    }
  }

  public static class Inheriting extends Worker {}

  static class Prototype {
    @Bean
    @Scope("prototype")
    Work work() {
      return new Worker();
    }
  }

  static class ScopedByInterface {
    @Bean
    @Scope(value = "refresh", proxyMode = ScopedProxyMode.INTERFACES)
    Work work() {
      return new Worker();
    }
  }

  static class ScopedByClass {
    @Bean
    @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    Worker work() {
      return new Inheriting();
    }
  }

  static class Product implements FactoryBean<Work> {
    @Override
    public Work getObject() {
      return new Worker();
    }

    @Override
    public Class<?> getObjectType() {
      return Worker.class;
    }
  }

  static class Circular extends Worker {
    @Autowired Partner partner;
  }

  static class Partner {
    @Autowired Work work;
  }

  /** Post-processors see such a bean without its proxy. */
  static class LateAndCircular {
    @Bean
    @Lazy
    Object work() {
      return new Circular();
    }

    @Bean
    @Lazy
    Partner partner() {
      return new Partner();
    }
  }

  static class WrappedAgain {
    @Bean
    static BeanPostProcessor wrapper() {
      return new BeanPostProcessor() {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
          return bean instanceof Work ? new ProxyFactory(bean).getProxy() : bean;
        }
      };
    }

    @Bean
    Work work() {
      return new Worker();
    }
  }

  private static void deliverTwo(ApplicationContext app) {
    Worker.timers = app.getBean(DurableTimers.class);
    Worker.timers.schedule("job", "a", Duration.ZERO);
    Worker.timers.schedule("job", "b", Duration.ZERO);
    advance(app, 0);
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        Worker.class,
        Inheriting.class,
        Prototype.class,
        ScopedByInterface.class,
        ScopedByClass.class,
        Product.class,
        LateAndCircular.class,
        WrappedAgain.class
      })
  void aTransactionalHandlerCompletesInItsOwnCommit(Class<?> beans, CapturedOutput output) {
    for (Class<?> proxies : List.of(ClassProxies.class, InterfaceProxies.class)) {
      calls.clear();
      with(proxies, beans)
          .run(
              app -> {
                if (beans == LateAndCircular.class) {
                  app.getBean("work");
                }
                deliverTwo(app);
                assertThat(calls)
                    .as(proxies.getSimpleName())
                    .containsExactly("one commit", "one commit");
              });
    }
    assertThat(output).doesNotContain("at least once");
  }

  static class Frozen {
    @Bean
    Object work(TransactionManager manager) {
      var proxy = new ProxyFactory(new Worker());
      proxy.addAdvice(
          new TransactionInterceptor(manager, new AnnotationTransactionAttributeSource()));
      proxy.setFrozen(true);
      return proxy.getProxy();
    }
  }

  @Test
  void aTransactionalHandlerThatCannotSaysSo(CapturedOutput output) {
    with(Frozen.class).run(AnnotationsTest::deliverTwo);
    assertThat(calls).containsExactly("two commits", "two commits");
    assertThat(output).containsOnlyOnce("at least once").contains("bean 'work'");
  }
}

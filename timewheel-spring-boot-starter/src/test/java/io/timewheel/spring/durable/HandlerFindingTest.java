package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.spring.autoconfigure.DurableTimersAutoConfiguration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.durable.InSpringsPackage;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A handler is found however its bean comes about, or start-up says what is missing. */
class HandlerFindingTest extends OnDatabases {
  static final List<String> calls = new CopyOnWriteArrayList<>();

  interface Service {}

  static class Hidden implements Service {
    @Transactional
    @DurableHandler("hidden")
    public void handle(String key) {
      calls.add(
          key + " in transaction " + TransactionSynchronizationManager.isActualTransactionActive());
    }
  }

  static class Product {
    @DurableHandler("product")
    void handle(String key) {
      calls.add(key);
    }
  }

  static class Prototype {
    @DurableHandler("prototype")
    void handle(String key) {
      calls.add(key);
    }
  }

  static class Scoped {
    @DurableHandler("scoped")
    void handle(String key) {
      calls.add(key);
    }
  }

  static class Registered {
    @DurableHandler("registered")
    void handle(String key) {
      calls.add(key);
    }
  }

  static class Factory implements FactoryBean<Product> {
    @Override
    public Product getObject() {
      return new Product();
    }

    @Override
    public Class<?> getObjectType() {
      return Product.class;
    }

    @DurableHandler("factory")
    void handle(String key) {
      calls.add(key);
    }
  }

  static class EveryKind {
    @Bean
    static BeanFactoryPostProcessor registrar() {
      return beans -> beans.registerSingleton("registered", new Registered());
    }

    @Bean
    Object inSpringsPackage() {
      return new InSpringsPackage(calls::add);
    }

    @Bean
    Factory factory() {
      return new Factory();
    }

    @Bean
    @Scope("prototype")
    Prototype prototype() {
      return new Prototype();
    }

    @Bean
    @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    Scoped scoped() {
      return new Scoped();
    }
  }

  static class Late {
    @Bean
    @Lazy
    Service service() {
      return new Hidden();
    }
  }

  @BeforeEach
  void forgetCalls() {
    calls.clear();
  }

  @OnEveryDatabase
  void findsHandlersOnEveryKindOfBean(TestDatabase database) {
    App app = start(database, EveryKind.class);
    app.bean(Prototype.class); // A second instance is not a second handler.
    List<String> names =
        List.of("spring", "factory", "product", "prototype", "scoped", "registered");
    names.forEach(name -> app.timers().schedule(name, name, Instant.EPOCH, null));
    app.awaitCounts(0, 0, 0);
    assertThat(calls).containsExactlyInAnyOrderElementsOf(names);
  }

  @OnEveryDatabase
  void findsAHandlerWhoseTypeShowsOnlyWhenItsBeanIsCreated(TestDatabase database) {
    App app = start(database, Late.class);
    app.timers().schedule("hidden", "key", Instant.EPOCH, null);
    app.bean(Service.class);
    app.awaitCounts(0, 0, 0);
    assertThat(calls).containsExactly("key in transaction true");
  }

  private final ApplicationContextRunner bare =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(DurableTimersAutoConfiguration.class));

  private static DataSource dataSource() {
    return new DriverManagerDataSource("jdbc:h2:mem:");
  }

  private static void assertAdvice(ApplicationContextRunner runner, String advice) {
    runner.run(context -> assertThat(context).hasNotFailed());
    runner
        .withBean(Gate.class)
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasMessageContainingAll("@DurableHandler(\"job\")", advice));
    runner
        .withBean(Gate.class)
        .withPropertyValues("timewheel.durable.enabled=false")
        .run(context -> assertThat(context).hasNotFailed());
  }

  @Test
  void aHandlerThatNothingWouldCallStopsStartUp() {
    var one = bare.withBean("first", DataSource.class, HandlerFindingTest::dataSource);
    assertAdvice(bare, "Add a DataSource");
    assertAdvice(
        one.withBean("second", DataSource.class, HandlerFindingTest::dataSource),
        "@TimewheelDataSource or @Primary to the one of the DataSources [first, second]");

    assertAdvice(
        one.withClassLoader(new FilteredClassLoader(JdbcTemplate.class)),
        "spring-boot-starter-jdbc");
    assertAdvice(
        one.withClassLoader(new FilteredClassLoader("tools.jackson", "com.fasterxml.jackson")),
        "Add Jackson");
  }

  @Test
  void aLateHandlerThatNothingWouldCallFailsItsBean() {
    bare.withUserConfiguration(Late.class)
        .run(
            context ->
                assertThatThrownBy(() -> context.getBean(Service.class))
                    .hasMessageContaining("Add a DataSource"));
  }
}

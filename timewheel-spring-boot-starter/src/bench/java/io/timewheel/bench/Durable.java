package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerClient;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import io.timewheel.spring.Apps;
import io.timewheel.spring.durable.Databases;
import io.timewheel.spring.durable.DurableHandler;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.NewTimer;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;

/**
 * Durable timers beside plain db-scheduler, both with eight threads and lock-and-fetch polling.
 * Timers are set by another application context, so the instance under test is not told of them.
 */
final class Durable {
  private static final int PER_SECOND = 200;
  private static final int BACKLOG = 20_000;
  private static final AtomicLong statements = new AtomicLong();
  private static volatile boolean idle;
  private static volatile LongConsumer onRun = dueMicros -> {};

  private final ConfigurableApplicationContext producer;
  private final Consumer<Instant> schedule;

  /** Is told whether each handler is to insert a row in a transaction. */
  private final Function<Boolean, AutoCloseable> instances;

  /** Null for a subject that has no call for it. */
  private Consumer<List<Instant>> scheduleAll;

  private double throughput;

  /** Counts statements, but only while the instance is idle. */
  static class Counting implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      return !(bean instanceof DataSource pool)
          ? bean
          : new DelegatingDataSource(pool) {
            @Override
            public Connection getConnection() throws SQLException {
              return idle ? counted(super.getConnection()) : super.getConnection();
            }
          };
    }
  }

  private static Connection counted(Connection connection) {
    return (Connection)
        Proxy.newProxyInstance(
            Durable.class.getClassLoader(),
            new Class<?>[] {Connection.class},
            (proxy, method, arguments) -> {
              if (method.getName().endsWith("Statement")) {
                statements.incrementAndGet();
              }
              return AopUtils.invokeJoinpointUsingReflection(connection, method, arguments);
            });
  }

  @Import(Counting.class)
  static class Bare {}

  static class Handling extends Bare {
    @DurableHandler("job")
    void handle(String key, long dueMicros) {
      onRun.accept(dueMicros);
    }
  }

  /** The same work for both sides. */
  static class Work extends Bare {
    @Autowired JdbcTemplate jdbc;

    @Transactional
    public void insert(long dueMicros) {
      jdbc.update("insert into work values (?)", dueMicros);
      onRun.accept(dueMicros);
    }
  }

  static class Working extends Work {
    @Transactional
    @DurableHandler("job")
    public void handle(String key, long dueMicros) {
      insert(dueMicros);
    }
  }

  Durable(String subject) {
    String[] database = Databases.with(Databases.postgres());
    producer = Apps.startWith("datasource", Bare.class, database);
    if (subject.equals("DurableTimers")) {
      DurableTimers timers = producer.getBean(DurableTimers.class);
      schedule = due -> timers.schedule("job", UUID.randomUUID().toString(), due, micros(due));
      scheduleAll =
          times ->
              timers.scheduleAll(
                  "job",
                  times.stream()
                      .map(due -> NewTimer.of(UUID.randomUUID().toString(), due, micros(due)))
                      .toList());
      instances =
          transactional ->
              Apps.startWith(
                  "datasource", transactional ? Working.class : Handling.class, database);
      return;
    }
    // The columns that db-scheduler reads, and the indexes that its own schema has.
    producer
        .getBean(JdbcTemplate.class)
        .execute(
            "create table scheduled_tasks (task_name varchar(40) not null, task_instance varchar(300) not null, task_data bytea,"
                + " execution_time timestamptz not null, picked boolean not null, picked_by varchar(50), last_heartbeat timestamptz,"
                + " last_success timestamptz, last_failure timestamptz, consecutive_failures int, version bigint not null,"
                + " primary key (task_name, task_instance));"
                + " create index on scheduled_tasks (execution_time); create index on scheduled_tasks (last_heartbeat)");
    OneTimeTask<Long> task =
        Tasks.oneTime("job", Long.class)
            .execute((instance, context) -> onRun.accept(instance.getData()));
    SchedulerClient client =
        SchedulerClient.Builder.create(
                new TransactionAwareDataSourceProxy(producer.getBean(DataSource.class)), task)
            .build();
    schedule =
        due ->
            client.scheduleIfNotExists(
                task.instance(UUID.randomUUID().toString(), micros(due)), due);
    Duration poll = DurationStyle.detectAndParse(subject.substring(subject.lastIndexOf(' ') + 1));
    instances =
        transactional -> {
          var app = Apps.startWith("datasource", Work.class, database);
          Work work = app.getBean(Work.class);
          OneTimeTask<Long> working =
              Tasks.oneTime("job", Long.class)
                  .execute((instance, context) -> work.insert(instance.getData()));
          Scheduler engine =
              Scheduler.create(app.getBean(DataSource.class), transactional ? working : task)
                  .threads(8)
                  .pollingInterval(poll)
                  .pollUsingLockAndFetch(0.5, 1.0)
                  .build();
          engine.start();
          return () -> {
            engine.stop();
            app.close();
          };
        };
  }

  void measure(int seconds) throws Exception {
    drain(false).close();
    AutoCloseable instance = drain(false);
    Scenario.figure("timers/s", throughput);
    lateness(seconds);
    SECONDS.sleep(2);
    idle = true;
    SECONDS.sleep(seconds);
    idle = false;
    Scenario.figure("idle queries/s", (double) statements.get() / seconds);
    instance.close();
    producer.getBean(JdbcTemplate.class).execute("create table work (due bigint)");
    for (int pass = 0; pass < 3; pass++) {
      drain(true).close(); // All but the last are a warm-up.
    }
    Scenario.figure("timers/s, each with a transaction", throughput);
    setting();
  }

  /** Sets timers for tomorrow, with a commit for each, in one transaction, and in bulk. */
  private void setting() {
    Instant tomorrow = Instant.now().plus(Duration.ofDays(1));
    List<Instant> times = IntStream.range(0, BACKLOG).mapToObj(tomorrow::plusMillis).toList();
    List<Instant> some = times.subList(0, BACKLOG / 4);
    TransactionTemplate transaction = producer.getBean(TransactionTemplate.class);
    rate("set/s, one commit each", some.size(), () -> some.forEach(schedule));
    rate(
        "set/s, one transaction",
        times.size(),
        () -> transaction.executeWithoutResult(status -> times.forEach(schedule)));
    if (scheduleAll != null) {
      rate("set/s, bulk", times.size(), () -> scheduleAll.accept(times));
    }
  }

  /** The first pass is a warm-up. */
  private static void rate(String figure, int timers, Runnable work) {
    work.run();
    long start = System.nanoTime();
    work.run();
    Scenario.figure(figure, timers * 1e9 / (System.nanoTime() - start));
  }

  /** Starts an instance on a backlog, and times it from the first delivery to the last. */
  private AutoCloseable drain(boolean transactional) throws InterruptedException {
    Instant due = Instant.now();
    producer
        .getBean(TransactionTemplate.class)
        .executeWithoutResult(
            status ->
                IntStream.range(0, BACKLOG).forEach(i -> schedule.accept(due.minusMillis(i))));
    producer.getBean(JdbcTemplate.class).execute("vacuum analyze");
    AtomicLong first = new AtomicLong();
    CountDownLatch left = new CountDownLatch(BACKLOG);
    onRun =
        dueMicros -> {
          first.compareAndSet(0, System.nanoTime());
          left.countDown();
        };
    AutoCloseable instance = instances.apply(transactional);
    Assert.state(left.await(5, MINUTES), "Timers were lost");
    throughput = BACKLOG * 1e9 / (System.nanoTime() - first.get());
    return instance;
  }

  private void lateness(int seconds) throws InterruptedException {
    Lateness lateness = new Lateness();
    CountDownLatch left = new CountDownLatch(seconds * PER_SECOND);
    onRun =
        dueMicros -> {
          long late = (micros(Instant.now()) - dueMicros) * 1000;
          synchronized (lateness) {
            lateness.record(late);
          }
          left.countDown();
        };
    long start = System.nanoTime();
    for (int i = 0; i < seconds * PER_SECOND; i++) {
      NANOSECONDS.sleep(start + SECONDS.toNanos(i) / PER_SECOND - System.nanoTime());
      schedule.accept(Instant.now().plusSeconds(2));
    }
    Assert.state(left.await(1, MINUTES), "Timers were lost");
    lateness.print();
  }

  private static long micros(Instant time) {
    return ChronoUnit.MICROS.between(Instant.EPOCH, time);
  }
}

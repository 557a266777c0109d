package io.timewheel.spring.durable;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;

/**
 * {@link DurableTimers} in PostgreSQL or H2, as the starter registers it. An instance with no
 * {@link DurableHandler} can schedule and cancel, but starts no thread and claims nothing.
 */
public class DatabaseTimers implements DurableTimers, SmartLifecycle {
  /** The script that creates the table. */
  public static final String SCHEMA = "io/timewheel/spring/durable/schema-v1.sql";

  private static final int MAX_PAYLOAD_BYTES = 64 * 1024;

  private final DataSource dataSource;
  private final PayloadCodec codec;
  private final DurableSettings settings;
  private final ConfigurableListableBeanFactory beans;
  private final Sql sql;
  private volatile @Nullable TimerTable opened;
  private volatile @Nullable Running running;

  private record Running(Engine engine, Waker waker) {}

  /** Creates timers whose handlers are found among {@code beans} at {@link #start}. */
  public DatabaseTimers(
      DataSource dataSource,
      PayloadCodec codec,
      DurableSettings settings,
      ConfigurableListableBeanFactory beans) {
    this.dataSource = dataSource;
    this.codec = codec;
    this.settings = settings;
    this.beans = beans;
    this.sql = new Sql(dataSource);
    try {
      this.opened = new TimerTable(sql, Database.open(dataSource));
    } catch (RuntimeException unusable) {
      // An application may have the dependencies for reasons of its own. Use is what fails.
      LogFactory.getLog(DurableTimers.class).debug("Durable timers are not set up", unusable);
    }
  }

  @Override
  public void schedule(String name, String key, Instant dueAt, @Nullable Object payload) {
    TimerId id = TimerId.of(name, key);
    Assert.isTrue(
        dueAt != null && !dueAt.isBefore(Instant.EPOCH) && dueAt.isBefore(TimerTable.END_OF_TIME),
        () -> "A durable timer must be due between 1970 and 9998, but is due at " + dueAt);
    byte[] json = toJson(name, payload);
    table().put(id, dueAt, json);
    wakeAfterCommit(dueAt);
  }

  @Override
  public boolean cancel(String name, String key) {
    TimerId id = TimerId.of(name, key);
    return table().cancel(id);
  }

  @Override
  public List<String> parked(String name, int limit) {
    Assert.isTrue(limit > 0, () -> "limit must be positive, but is " + limit);
    return table().parked(TimerId.checkName(name), limit);
  }

  @Override
  public boolean retry(String name, String key) {
    Instant now = Instant.now();
    boolean found = table().retry(TimerId.of(name, key), now);
    wakeAfterCommit(now);
    return found;
  }

  @Override
  public int retryAll(String name) {
    Instant now = Instant.now();
    int found = table().retryAll(TimerId.checkName(name), now);
    wakeAfterCommit(now);
    return found;
  }

  @Override
  public Counts counts() {
    return table().counts(Instant.now());
  }

  @Override
  public boolean isSetUp() {
    return opened != null;
  }

  @Override
  public synchronized void start() {
    Map<String, Handlers.Handler> handlers =
        running == null ? Handlers.find(beans, codec) : Map.of();
    if (handlers.isEmpty()) {
      return;
    }
    TimerTable table = table();
    Waker waker = new Waker(table);
    Claims claims = new Claims(sql, table.database);
    Engine engine =
        Engine.create(
            dataSource,
            table.database,
            settings.threads(),
            claims,
            new Delivery(claims, handlers, settings, waker));
    running = new Running(engine, waker);
    engine.start();
    waker.start(engine::triggerCheckForDueExecutions);
  }

  /** Gives running handlers ten seconds, and then interrupts them. */
  @Override
  public synchronized void stop() {
    Running stopping = running;
    running = null;
    if (stopping != null) {
      stopping.engine.stop();
      stopping.waker.close();
    }
  }

  @Override
  public boolean isRunning() {
    return running != null;
  }

  private TimerTable table() {
    TimerTable table = opened;
    if (table == null) {
      table = new TimerTable(sql, Database.open(dataSource));
      opened = table;
    }
    return table;
  }

  private byte[] toJson(String name, @Nullable Object payload) {
    byte[] json;
    try {
      json = codec.write(payload);
    } catch (IOException | RuntimeException e) {
      throw new IllegalArgumentException(
          "The payload of durable timer '" + name + "' cannot be written as JSON", e);
    }
    Assert.isTrue(
        json.length <= MAX_PAYLOAD_BYTES,
        () ->
            "The payload of durable timer '"
                + name
                + "' is "
                + json.length
                + " bytes of JSON; the limit is "
                + MAX_PAYLOAD_BYTES);
    return json;
  }

  /** Before the commit, the engine would not see the row. */
  private void wakeAfterCommit(Instant dueAt) {
    Running current = running;
    if (current == null) {
      return;
    }
    if (TransactionSynchronizationManager.isActualTransactionActive()
        && TransactionSynchronizationManager.isSynchronizationActive()) {
      TransactionSynchronizationManager.registerSynchronization(
          new TransactionSynchronization() {
            @Override
            public void afterCommit() {
              current.waker.wakeAt(dueAt);
            }
          });
    } else {
      current.waker.wakeAt(dueAt);
    }
  }
}

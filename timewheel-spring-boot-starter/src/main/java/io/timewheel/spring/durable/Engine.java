package io.timewheel.spring.durable;

import com.github.kagkarlsson.scheduler.CurrentlyExecuting;
import com.github.kagkarlsson.scheduler.PollingStrategyConfig;
import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerBuilder;
import com.github.kagkarlsson.scheduler.SchedulerName;
import com.github.kagkarlsson.scheduler.SystemClock;
import com.github.kagkarlsson.scheduler.TaskResolver;
import com.github.kagkarlsson.scheduler.Waiter;
import com.github.kagkarlsson.scheduler.event.SchedulerListeners;
import com.github.kagkarlsson.scheduler.jdbc.DefaultJdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.JdbcTaskRepository;
import com.github.kagkarlsson.scheduler.jdbc.PostgreSqlJdbcCustomization;
import com.github.kagkarlsson.scheduler.logging.LogLevel;
import com.github.kagkarlsson.scheduler.serializer.Serializer;
import com.github.kagkarlsson.scheduler.task.Task;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * db-scheduler, which claims due rows, runs them, beats for them and finds the claims of the dead.
 * It knows a single task, so it never meets a name that it would set aside or delete.
 */
final class Engine extends Scheduler {
  /** A claim is suspect after 12 s of silence. Scans are 4 s apart, and two must agree: 20 s. */
  static final Duration HEARTBEAT = Duration.ofSeconds(2);

  private static final int MISSED_HEARTBEATS = 6;
  private static final Duration SHUTDOWN_WAIT = Duration.ofSeconds(10);
  private static final SystemClock CLOCK = new SystemClock();
  private static final SchedulerName HOST = new SchedulerName.Hostname();

  private final Claims claims;

  private Engine(
      JdbcTaskRepository repository,
      TaskResolver tasks,
      PollingStrategyConfig polling,
      int threads,
      Claims claims) {
    super(
        CLOCK,
        repository,
        repository,
        tasks,
        threads,
        Executors.newFixedThreadPool(threads, named("")),
        HOST,
        new Waiter(SchedulerBuilder.DEFAULT_POLLING_INTERVAL, CLOCK),
        HEARTBEAT,
        MISSED_HEARTBEATS,
        List.of(),
        List.of(),
        polling,
        /* deleteUnresolvedAfter= */ Duration.ofDays(365_000),
        SHUTDOWN_WAIT,
        LogLevel.WARN,
        /* logStackTrace= */ true,
        List.of(),
        Executors.newSingleThreadExecutor(named("poller-")),
        Executors.newScheduledThreadPool(2, named("housekeeper-")));
    this.claims = claims;
  }

  static Engine create(
      DataSource dataSource, Database database, int threads, Claims claims, Delivery delivery) {
    Task<byte[]> task =
        Tasks.custom(TimerTable.TASK, byte[].class)
            .onDeadExecution((dead, operations) -> delivery.recover(dead.getExecution()))
            .execute(
                (instance, context) -> {
                  Runnable outcome =
                      delivery.deliver(
                          context.getExecution(),
                          instance.getData(),
                          context.getSchedulerState()::isShuttingDown);
                  return (completed, operations) -> outcome.run();
                });
    TaskResolver tasks = new TaskResolver(new SchedulerListeners(List.of()), CLOCK, List.of(task));
    boolean postgres = database == Database.POSTGRESQL;
    var sql = postgres ? new PostgreSqlJdbcCustomization(false, false) : new H2Instants();
    var repository =
        new JdbcTaskRepository(
            dataSource, true, sql, TimerTable.NAME, tasks, HOST, new Bytes(), false, CLOCK);
    // Claims no more than there are threads, since a claim that waits in a queue gets no heartbeat.
    var lockAndFetch = PollingStrategyConfig.DEFAULT_SELECT_FOR_UPDATE;
    return new Engine(
        repository,
        tasks,
        postgres ? lockAndFetch : PollingStrategyConfig.DEFAULT_FETCH,
        threads,
        claims);
  }

  /**
   * The engine's own statement would wait for a locked row, and so silence all the other claims.
   */
  @Override
  protected void updateHeartbeatForExecution(Instant now, CurrentlyExecuting running) {
    claims.beat(running.getExecution());
  }

  private static ThreadFactory named(String role) {
    return new CustomizableThreadFactory("timewheel-durable-" + role);
  }

  /** Takes the place of the engine's default, which is Java serialisation. */
  private static final class Bytes implements Serializer {
    @Override
    public byte[] serialize(Object data) {
      return (byte[]) data;
    }

    @Override
    public <T> T deserialize(Class<T> type, byte[] data) {
      return type.cast(data);
    }
  }

  /** H2 reads a {@code Timestamp} as local time, which is ambiguous when the clocks go back. */
  private static final class H2Instants extends DefaultJdbcCustomization {
    H2Instants() {
      super(false);
    }

    @Override
    public void setInstant(PreparedStatement statement, int index, @Nullable Instant value)
        throws SQLException {
      statement.setObject(index, value);
    }

    @Override
    public @Nullable Instant getInstant(ResultSet row, String column) throws SQLException {
      return row.getObject(column, Instant.class);
    }
  }
}

package io.timewheel.spring.durable.internal.jdbc;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.Arming;
import io.timewheel.spring.durable.internal.ClaimStore;
import io.timewheel.spring.durable.internal.OwnThreads;
import io.timewheel.spring.durable.internal.Status;
import io.timewheel.spring.durable.internal.TimerId;
import io.timewheel.spring.durable.internal.TimerState;
import io.timewheel.spring.durable.internal.TimerStore;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Function;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.EmbeddedDatabaseConnection;
import org.springframework.boot.sql.init.DatabaseInitializationMode;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;

/** The timers in the application's database. The first call that needs the tables opens them. */
public final class JdbcTimerStore implements TimerStore {
  /** Matches the scripts that create and upgrade the tables. */
  public static final String SCRIPTS = "io/timewheel/spring/durable/*.sql";

  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  /** A statement of this size is well within the limits of every server and driver. */
  private static final int CHUNK_ROWS = 1000;

  private static final int CHUNK_BYTES = 512 * 1024;

  private final DataSource dataSource;
  private final DatabaseInitializationMode initialization;
  private final OwnThreads threads;
  private final TransactionWatch watch;
  private volatile @Nullable Opened opened;
  private volatile @Nullable H2Compaction compaction;

  private record Opened(Database database, CallerTransactions transactions, CallerReads reads) {}

  /** Creates a store without using the database. */
  public JdbcTimerStore(
      DataSource dataSource,
      DatabaseInitializationMode initialization,
      OwnThreads threads,
      TransactionWatch watch) {
    // Transactions are bound to the target, and the proxy would hand out the caller's connection.
    this.dataSource =
        dataSource instanceof TransactionAwareDataSourceProxy proxy
            ? requireNonNull(proxy.getTargetDataSource())
            : dataSource;
    this.initialization = initialization;
    this.threads = threads;
    this.watch = watch;
  }

  @Override
  public void prepare() {
    watch.watch(dataSource);
    try {
      opened();
    } catch (RuntimeException unusable) {
      if (initialization == DatabaseInitializationMode.ALWAYS
          || unusable instanceof Schema.UpgradeNeededException) {
        throw unusable;
      }
      logger.debug("Durable timers are not set up", unusable);
    }
  }

  @Override
  public boolean isOpen() {
    return opened != null;
  }

  @Override
  public void open() {
    var unused = opened();
  }

  @Override
  public void put(List<Arming> timers, Runnable afterCommit) {
    transactions()
        .write(
            sql -> {
              if (timers.size() == 1) {
                sql.dialect.put(sql, timers.get(0));
              } else {
                sql.allOrNothing(
                    () -> chunks(timers).forEach(chunk -> sql.dialect.putAll(sql, chunk)));
              }
              return true;
            },
            afterCommit);
  }

  @Override
  public boolean putIfAbsent(Arming timer, Runnable afterCommit) {
    return transactions().write(sql -> TimerWrites.putIfAbsent(sql, timer), afterCommit);
  }

  @Override
  public void putRecurring(Arming first, String recurrence, Instant now, Runnable afterCommit) {
    transactions().write(sql -> TimerWrites.putRecurring(sql, first, recurrence, now), afterCommit);
  }

  @Override
  public Optional<String> declare(
      Arming first, String recurrence, Instant now, Runnable afterCommit) {
    return transactions()
        .writeApart(sql -> TimerWrites.putRecurring(sql, first, recurrence, now), afterCommit);
  }

  @Override
  public boolean cancel(TimerId id, Runnable afterCommit) {
    return transactions().write(sql -> TimerWrites.cancel(sql, id), afterCommit);
  }

  @Override
  public boolean retry(TimerId id, Instant dueAt, Runnable afterCommit) {
    return transactions().write(sql -> TimerWrites.retry(sql, id, dueAt), afterCommit);
  }

  @Override
  public Optional<TimerState> find(TimerId id) {
    return transactions().read(sql -> opened().reads().find(sql, id));
  }

  @Override
  public List<DurableTimer> list(
      String name, List<Status> statuses, @Nullable DurableTimer after, int limit) {
    return read(reads -> reads.list(name, statuses, after, limit));
  }

  @Override
  public int retryAll(String name, Instant dueAt, Runnable afterCommit) {
    CallerReads reads = opened().reads();
    return transactions()
        .write(
            sql -> sql.dialect.retryAll(sql, () -> reads.through(sql), name, dueAt), afterCommit);
  }

  @Override
  public List<String> parked(String name, int limit) {
    return read(reads -> reads.parked(name, limit));
  }

  @Override
  public SortedMap<String, DurableTimers.Counts> counts(Instant now, Set<String> handled) {
    return read(reads -> reads.counts(now, handled));
  }

  @Override
  public <T> T onCallersThread(Function<ClaimStore.Transaction, T> work) {
    return transactions().joinOrCommit(sql -> work.apply(new ClaimTransaction(sql)));
  }

  @Override
  public ClaimStore openClaims() {
    Database database = opened().database();
    if (database.hasPoolOfOne()) {
      logger.warn(
          "The pool has one connection, so durable timers open another for heartbeats each time that handlers start to run. Raise spring.datasource.hikari.maximum-pool-size");
    }
    return new JdbcClaimStore(database, threads);
  }

  @Override
  public void close() {
    H2Compaction running = compaction;
    if (running != null) {
      running.stop();
    }
  }

  private static List<List<Arming>> chunks(List<Arming> timers) {
    List<List<Arming>> chunks = new ArrayList<>();
    int from = 0;
    int bytes = 0;
    for (int to = 1; to <= timers.size(); to++) {
      bytes += timers.get(to - 1).payload().length;
      if (to == timers.size() || to - from == CHUNK_ROWS || bytes >= CHUNK_BYTES) {
        chunks.add(timers.subList(from, to));
        from = to;
        bytes = 0;
      }
    }
    return chunks;
  }

  private <T> T read(Function<RangeReads, T> work) {
    return transactions().read(sql -> work.apply(opened().reads().through(sql)));
  }

  private CallerTransactions transactions() {
    return opened().transactions();
  }

  private Opened opened() {
    Opened known = opened;
    return known != null ? known : openOnce();
  }

  private synchronized Opened openOnce() {
    if (opened != null) {
      return opened;
    }
    Database database = Database.at(dataSource);
    boolean initializes =
        initialization == DatabaseInitializationMode.ALWAYS
            || (initialization == DatabaseInitializationMode.EMBEDDED
                && EmbeddedDatabaseConnection.isEmbedded(dataSource));
    try (OwnConnection connection = database.connect()) {
      Schema schema = new Schema(database, connection);
      if (initializes) {
        schema.initialize();
      } else {
        schema.check();
      }
      database.dialect().checkUsable(connection.sql());
    }
    if (database.dialect() instanceof H2Dialect h2 && h2.writesLate()) {
      compaction = H2Compaction.start(database, h2, threads);
    }
    CallerReads reads = new CallerReads(database, watch);
    opened = new Opened(database, new CallerTransactions(database, watch, reads::noteWrite), reads);
    return opened;
  }
}

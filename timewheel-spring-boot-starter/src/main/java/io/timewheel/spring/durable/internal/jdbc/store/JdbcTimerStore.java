package io.timewheel.spring.durable.internal.jdbc.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.jdbc.Database;
import io.timewheel.spring.durable.internal.jdbc.OwnConnection;
import io.timewheel.spring.durable.internal.jdbc.dialect.H2Dialect;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.TablePrefix;
import io.timewheel.spring.durable.internal.jdbc.schema.Schema;
import io.timewheel.spring.durable.internal.jdbc.schema.UnusableTablesException;
import io.timewheel.spring.durable.internal.jdbc.tx.CallerTransactions;
import io.timewheel.spring.durable.internal.jdbc.tx.TransactionWatch;
import io.timewheel.spring.durable.internal.jdbc.tx.Write;
import io.timewheel.spring.durable.internal.model.Arming;
import io.timewheel.spring.durable.internal.model.ClaimStore;
import io.timewheel.spring.durable.internal.model.OwnThreads;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.TimerStore;
import java.sql.Connection;
import java.util.List;
import java.util.function.Function;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.EmbeddedDatabaseConnection;
import org.springframework.boot.sql.init.DatabaseInitializationMode;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The timers in the application's database. The first call that needs the tables opens them. */
public final class JdbcTimerStore implements TimerStore {
  /** Matches the scripts that create and upgrade the tables. */
  public static final String SCRIPTS = "io/timewheel/spring/durable/*.sql";

  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final DataSource dataSource;
  private final TablePrefix prefix;
  private final DatabaseInitializationMode initialization;
  private final OwnThreads threads;
  private final TransactionWatch watch;
  private volatile @Nullable Opened opened;
  private volatile @Nullable H2Compaction compaction;

  private record Opened(Database database, CallerTransactions transactions) {}

  /** Creates a store without using the database. */
  public JdbcTimerStore(
      DataSource dataSource,
      TablePrefix prefix,
      DatabaseInitializationMode initialization,
      OwnThreads threads,
      TransactionWatch watch) {
    // Transactions are bound to the target, and the proxy would hand out the caller's connection.
    this.dataSource =
        dataSource instanceof TransactionAwareDataSourceProxy proxy
            ? requireNonNull(proxy.getTargetDataSource())
            : dataSource;
    this.prefix = prefix;
    this.initialization = initialization;
    this.threads = threads;
    this.watch = watch;
  }

  @Override
  public void prepare() {
    watch.watch(dataSource);
    try {
      open();
    } catch (RuntimeException unusable) {
      if (initialization == DatabaseInitializationMode.ALWAYS
          || (unusable instanceof UnusableTablesException tables && !tables.areMissing())) {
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
  public <T> T read(Function<Rows, T> work) {
    return transactions().read(onRows(work));
  }

  @Override
  public <T> T write(Function<Rows, T> work, Runnable afterCommit) {
    return transactions()
        .write(new Write<>(onRows(work), afterCommit, /* isOneStatement= */ false));
  }

  @Override
  public void put(List<Arming> timers, Runnable afterCommit) {
    Database database = opened().database();
    Function<Sql, Boolean> work =
        sql -> {
          new SqlTimerRows(sql).put(timers);
          return true;
        };
    boolean oneStatement =
        timers.size() == 1 && database.dialect().putsInOneStatement(database.isolation());
    transactions().write(new Write<>(work, afterCommit, oneStatement));
  }

  @Override
  public <T> T writeApart(Function<Rows, T> work, Runnable afterCommit) {
    return transactions()
        .writeApart(new Write<>(onRows(work), afterCommit, /* isOneStatement= */ false));
  }

  @Override
  public <T> T onCallersThread(Function<Rows, T> work) {
    return transactions().joinOrCommit(onRows(work));
  }

  @Override
  public boolean isInWritableTransaction() {
    return transactions().isInWritableTransaction();
  }

  @Override
  public <T> T justBeforeCommit(Function<Rows, T> work) {
    Database database = opened().database();
    int isolation =
        requireNonNullElse(
            TransactionSynchronizationManager.getCurrentTransactionIsolationLevel(),
            database.isolation());
    boolean canLockChangedRows =
        isolation < Connection.TRANSACTION_REPEATABLE_READ
            || !database.dialect().refusesChangedRows();
    return transactions()
        .read(
            sql -> {
              sql.dialect.beginLastStep(sql);
              return work.apply(new SqlRows(sql, new SqlClaimRows(sql, canLockChangedRows)));
            });
  }

  @Override
  public ClaimStore openClaims() {
    return new JdbcClaimStore(opened().database());
  }

  @Override
  public void close() {
    H2Compaction running = compaction;
    if (running != null) {
      running.stop();
    }
  }

  private static <T> Function<Sql, T> onRows(Function<Rows, T> work) {
    return sql -> work.apply(new SqlRows(sql));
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
    Database database = Database.at(dataSource, prefix);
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
    opened = new Opened(database, new CallerTransactions(database, watch));
    return opened;
  }
}

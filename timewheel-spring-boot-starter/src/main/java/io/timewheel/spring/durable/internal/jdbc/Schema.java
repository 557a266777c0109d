package io.timewheel.spring.durable.internal.jdbc;

import java.sql.Savepoint;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.datasource.init.ScriptUtils;

/** Checks, creates and upgrades the tables. */
final class Schema {
  private static final String SCRIPTS = "io/timewheel/spring/durable/";

  /** Holds the timers while H2's upgrade replaces their table. */
  private static final String HALF_UPGRADED = "timewheel_timers_v2";

  private final Database database;
  private final OwnConnection connection;

  /** Start-up must stop: the application has timers that it can no longer reach. */
  @SuppressWarnings("serial")
  static final class UpgradeNeededException extends IllegalStateException {
    UpgradeNeededException(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }

  Schema(Database database, OwnConnection connection) {
    this.database = database;
    this.connection = connection;
  }

  /** Throws, with advice, unless the tables are there in the current format. */
  void check() {
    DataAccessException unreadable = whyNotCurrent();
    if (unreadable == null) {
      return;
    }
    if (isFormatOne()) {
      throw new UpgradeNeededException(
          "The table "
              + Tables.TIMERS
              + " has stored format 1. To upgrade it, set timewheel.durable.initialize-schema=always or run "
              + upgradeScript()
              + " from the starter's jar.",
          null);
    }
    throw new IllegalStateException(
        "Cannot read the tables "
            + Tables.TIMERS
            + " and "
            + Tables.INSTANCES
            + ". To create them, set timewheel.durable.initialize-schema=always or run "
            + createScript()
            + " from the starter's jar.",
        unreadable);
  }

  /** Creates or upgrades the tables. It changes and locks nothing if they are current. */
  void initialize() {
    if (whyNotCurrent() == null) {
      return;
    }
    boolean upgrading = isFormatOne();
    try {
      if (upgrading) {
        database.dialect().upgrade(connection, database, () -> runUnlessCurrent(upgradeScript()));
      } else {
        database.dialect().create(connection, () -> runUnlessCurrent(createScript()));
      }
    } catch (DataAccessException failure) {
      String reason =
          ": "
              + failure.getMostSpecificCause().getMessage()
              + ". If this user may not, have one who may run ";
      throw upgrading
          ? new UpgradeNeededException(
              "Cannot upgrade the table "
                  + Tables.TIMERS
                  + reason
                  + upgradeScript()
                  + " from the starter's jar.",
              failure)
          : new IllegalStateException(
              "Cannot create the tables of the durable timers"
                  + reason
                  + createScript()
                  + " from the starter's jar.",
              failure);
    }
    DataAccessException unreadable = whyNotCurrent();
    if (unreadable != null) {
      throw new IllegalStateException(
          "The tables "
              + Tables.TIMERS
              + " and "
              + Tables.INSTANCES
              + " exist, but cannot be read as "
              + createScript()
              + " defines them",
          unreadable);
    }
  }

  /** Another instance may have had its turn first. */
  private void runUnlessCurrent(String script) {
    if (whyNotCurrent() != null) {
      ScriptUtils.executeSqlScript(
          connection.jdbc, new ClassPathResource(script, Schema.class.getClassLoader()));
    }
  }

  private @Nullable DataAccessException whyNotCurrent() {
    DataAccessException timers =
        whyUnreadable(
            "timer_key, name, status, due_at, payload, attempts, crashes, claimed_by, scheduled_for, recurrence, last_error, trace_context",
            Tables.TIMERS);
    return timers != null ? timers : whyUnreadable("id, beats", Tables.INSTANCES);
  }

  private boolean isFormatOne() {
    return whyUnreadable("task_instance", Tables.TIMERS) == null
        || whyUnreadable("timer_key", HALF_UPGRADED) == null;
  }

  private @Nullable DataAccessException whyUnreadable(String columns, String table) {
    return Sql.translating(
            "savepoint",
            () -> {
              // A failed statement would abort a PostgreSQL transaction, and a good one would keep
              // its lock.
              Savepoint before =
                  connection.jdbc.getAutoCommit() ? null : connection.jdbc.setSavepoint();
              try {
                connection.sql().execute("select " + columns + " from " + table + " where 1 = 0");
                return Optional.<DataAccessException>empty();
              } catch (DataAccessException failure) {
                return Optional.of(failure);
              } finally {
                if (before != null) {
                  connection.jdbc.rollback(before);
                }
              }
            })
        .orElse(null);
  }

  private String createScript() {
    return SCRIPTS + "schema-v2-" + database.dialect().scriptSuffix() + ".sql";
  }

  private String upgradeScript() {
    return SCRIPTS + "upgrade-v1-to-v2-" + database.dialect().scriptSuffix() + ".sql";
  }
}

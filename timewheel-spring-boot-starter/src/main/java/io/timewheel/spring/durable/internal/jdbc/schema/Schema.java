package io.timewheel.spring.durable.internal.jdbc.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.jdbc.Database;
import io.timewheel.spring.durable.internal.jdbc.OwnConnection;
import io.timewheel.spring.durable.internal.jdbc.PoolState;
import io.timewheel.spring.durable.internal.jdbc.dialect.Dialect;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.TablePrefix;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.util.List;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.datasource.init.ScriptUtils;

/** Checks, creates and upgrades the tables, and says what to do if that fails. */
public final class Schema {
  private static final String SCRIPTS = "io/timewheel/spring/durable/";
  private static final String ALWAYS = "timewheel.durable.initialize-schema=always";

  private final Database database;
  private final OwnConnection connection;
  private final StoredFormat format;

  /** Works on one connection, which stays the caller's to close. */
  public Schema(Database database, OwnConnection connection) {
    this.database = database;
    this.connection = connection;
    this.format = new StoredFormat(connection);
  }

  /** Throws, with advice, unless the tables are there in the current format. */
  public void check() {
    int found = readUnlessNewer();
    if (found == StoredFormat.NONE) {
      throw UnusableTablesException.missing(
          "Cannot read "
              + tables()
              + ". If they are in another schema or have other names, set timewheel.durable.table-prefix,"
              + " such as billing.timewheel_ for the schema billing. If they do not exist yet, run "
              + describeScripts(found)
              + ", or set "
              + ALWAYS
              + ".",
          format.whyNotCurrent());
    }
    if (found != StoredFormat.CURRENT) {
      refuseIfPartlyReadable(found);
      throw UnusableTablesException.wrongFormat(
          "Stored format "
              + found
              + " is in "
              + tables()
              + ", and this version needs format "
              + StoredFormat.CURRENT
              + ". To upgrade them, run "
              + describeScripts(found)
              + ", or set "
              + ALWAYS
              + ".",
          format.whyNotCurrent());
    }
  }

  /** Creates or upgrades the tables. It changes and locks nothing if they are current. */
  public void initialize() {
    int found = readUnlessNewer();
    if (found == StoredFormat.CURRENT) {
      return;
    }
    try {
      changeInTurn();
    } catch (DataAccessException failure) {
      // Where there are no turns, another instance may have been quicker.
      if (format.read() != StoredFormat.CURRENT) {
        refuseIfPartlyReadable(found);
        String rest =
            tables()
                + ": "
                + failure.getMostSpecificCause().getMessage()
                + ". If this user may not, have one who may run "
                + describeScripts(found)
                + ".";
        throw found == StoredFormat.NONE
            ? UnusableTablesException.missing("Cannot create " + rest, failure)
            : UnusableTablesException.wrongFormat("Cannot upgrade " + rest, failure);
      }
    }
    if (format.read() != StoredFormat.CURRENT) {
      throw UnusableTablesException.missing(
          "Cannot read "
              + tables()
              + " as "
              + scripts(StoredFormat.NONE).get(0)
              + " defines them, although they exist",
          format.whyNotCurrent());
    }
  }

  /** Upgraded tables look like format 2 to a user who has no rights to the added ones. */
  private void refuseIfPartlyReadable(int found) {
    DataAccessException why = format.whyNotCurrent();
    if (found == 2 && why != null && format.hasCurrentTimers()) {
      throw UnusableTablesException.wrongFormat(
          "Cannot read some of "
              + tables()
              + ": "
              + why.getMostSpecificCause().getMessage()
              + ". This user needs select, insert, update and delete on each of them. If one is missing, run "
              + describeScripts(found)
              + ".",
          why);
    }
  }

  private int readUnlessNewer() {
    int found = format.read();
    if (found > StoredFormat.CURRENT) {
      throw UnusableTablesException.wrongFormat(
          "Stored format "
              + found
              + " is in "
              + tables()
              + ", which is newer than this version's format "
              + StoredFormat.CURRENT
              + ". Use the version of Timewheel that upgraded them, or a later one.",
          null);
    }
    return found;
  }

  /** Where changes to tables are transactional, one that is cut short leaves no trace. */
  private void changeInTurn() {
    Dialect dialect = database.dialect();
    Function<Sql, Boolean> change =
        turn -> {
          dialect.takeTurnToChangeTables(turn);
          // Another instance may have had its turn first.
          scripts(format.read()).forEach(this::run);
          return true;
        };
    if (dialect.holdsTurnApart() && !PoolState.hasAtMost(1, database.dataSource())) {
      try (OwnConnection other = database.connect()) {
        other.inTransaction(change);
      }
    } else {
      connection.inTransaction(change);
    }
  }

  private void run(String script) {
    LogFactory.getLog(DurableTimers.class).info("Running " + script + " for " + tables());
    try {
      String text =
          new ClassPathResource(script, Schema.class.getClassLoader()).getContentAsString(UTF_8);
      ScriptUtils.executeSqlScript(
          connection.jdbc,
          new ByteArrayResource(database.prefix().applyTo(text).getBytes(UTF_8), script));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<String> scripts(int found) {
    List<String> names =
        switch (found) {
          case StoredFormat.NONE -> List.of("schema-v3");
          case 1 -> List.of("upgrade-v1-to-v2", "upgrade-v2-to-v3");
          case 2 -> List.of("upgrade-v2-to-v3");
          default -> List.of();
        };
    return names.stream()
        .map(name -> SCRIPTS + name + "-" + database.dialect().scriptSuffix() + ".sql")
        .toList();
  }

  private String describeScripts(int found) {
    TablePrefix prefix = database.prefix();
    return String.join(" and then ", scripts(found))
        + " from the starter's jar in that schema"
        + (prefix.hasDefaultNames()
            ? ""
            : ", with " + prefix.withoutSchema() + " for every timewheel_");
  }

  private String tables() {
    String schema = database.prefix().schema();
    if (schema == null) {
      Connection jdbc = connection.jdbc;
      schema =
          Sql.translating(
              "schema",
              () ->
                  String.valueOf(jdbc.getSchema() != null ? jdbc.getSchema() : jdbc.getCatalog()));
    }
    return "the tables "
        + database.prefix().withoutSchema()
        + "* of the durable timers in schema '"
        + schema
        + "'";
  }
}

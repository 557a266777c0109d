package io.timewheel.spring.durable;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** Writes the tables of earlier stored formats, and describes what a database holds. */
record Formats(TestDatabase database, JdbcTemplate jdbc) {
  static final Instant LATE = Instant.parse("9000-01-01T00:00:00.123456Z");
  static final String ODD_KEY = "é:'; --%_😀 ";

  private static final Instant PAST = Instant.parse("2020-01-01T00:00:00.000001Z");
  private static final List<String> TABLES =
      List.of("timers", "instances", "names", "runs", "receipts", "version");
  private static final String COLUMNS_OF_2 =
      "timer_key, name, status, due_at, payload, attempts, crashes, claimed_by, scheduled_for, recurrence, last_error, trace_context";

  /** The file name of this database's script, such as for "schema-v3". */
  static String script(TestDatabase database, String name) {
    return switch (database) {
      case H2 -> name + "-h2.sql";
      case POSTGRESQL -> name + "-postgresql.sql";
      default -> name + "-mysql.sql";
    };
  }

  void run(String name) {
    runFile(script(database, name));
  }

  /**
   * Replaces the tables with those of format 1 or 2, with timers in every state. For 0, with none.
   */
  void write(int format) {
    jdbc.execute("drop table if exists timewheel_" + String.join(", timewheel_", TABLES));
    if (format == 1) {
      runFile("schema-v1.sql");
      run("format-1-rows");
      if (database == TestDatabase.H2) {
        jdbc.execute("set write_delay 0");
      }
    } else if (format == 2) {
      run("schema-v2");
      jdbc.update("insert into timewheel_instances values ('dead', 7)");
      insert("overdue", "waiting", PAST, 0, 0, null, null);
      insert(ODD_KEY, "waiting", LATE, 0, 0, null, null);
      insert("retrying", "waiting", PAST, 1, 0, null, null);
      insert("parked", "parked", PAST, 2, 0, null, null);
      insert("suspect", "suspect", PAST, 0, 2, null, null);
      insert("running", "running", PAST, 0, 1, "dead", null);
      insert("moved", "moved", PAST, 0, 0, "dead", null);
      insert("cancelled", "cancelled", PAST, 0, 0, "dead", null);
      insert("given back", "cancelled", PAST, 0, 0, null, null);
      insert("yearly", "waiting", PAST, 0, 0, null, "Europe/Paris 0 0 12 1 6 *");
      insert("yearly, running", "running", PAST, 0, 0, "dead", "Z 0 0 12 1 6 *");
    }
  }

  /** Each timer, with every column that format 2 has. */
  List<String> timers() {
    return jdbc.query(
        "select " + COLUMNS_OF_2 + " from timewheel_timers order by name, timer_key",
        (row, index) -> {
          List<Object> values = new ArrayList<>();
          for (int column = 1; column <= 12; column++) {
            Object value = row.getObject(column);
            values.add(value instanceof byte[] bytes ? new String(bytes, UTF_8) : value);
          }
          return values.toString();
        });
  }

  /** A line for each column and each part of an index, and the recorded version. */
  List<String> definition() {
    List<String> lines =
        new ArrayList<>(jdbc.execute((ConnectionCallback<List<String>>) this::indexes));
    jdbc.queryForList(
            "select table_name, column_name, data_type, character_maximum_length, datetime_precision, collation_name, is_nullable, column_default"
                + " from information_schema.columns where table_schema = "
                + (isMySql() ? "database()" : "current_schema"))
        .forEach(column -> lines.add(column.values().toString()));
    if (database == TestDatabase.POSTGRESQL) {
      lines.add(
          jdbc.queryForObject(
              "select reloptions::text from pg_class where oid = 'timewheel_timers'::regclass",
              String.class));
    }
    lines.add("version " + jdbc.queryForList("select * from timewheel_version", Integer.class));
    return lines.stream().sorted().toList();
  }

  private List<String> indexes(Connection connection) throws SQLException {
    DatabaseMetaData metaData = connection.getMetaData();
    List<String> lines = new ArrayList<>();
    for (String suffix : TABLES) {
      String table = "timewheel_" + suffix;
      try (ResultSet parts =
          metaData.getIndexInfo(
              connection.getCatalog(),
              connection.getSchema(),
              metaData.storesUpperCaseIdentifiers() ? table.toUpperCase(Locale.ROOT) : table,
              false,
              true)) {
        while (parts.next()) {
          // H2 makes up the name of a constraint's index.
          String line =
              table + (database == TestDatabase.H2 ? "" : " " + parts.getString("INDEX_NAME"));
          for (String fact :
              List.of(
                  "NON_UNIQUE",
                  "ORDINAL_POSITION",
                  "COLUMN_NAME",
                  "ASC_OR_DESC",
                  "FILTER_CONDITION")) {
            line += " " + parts.getString(fact);
          }
          lines.add(line);
        }
      }
    }
    return lines;
  }

  private void runFile(String file) {
    var populator = new ResourceDatabasePopulator(new ClassPathResource(file, DurableTimers.class));
    populator.setSqlScriptEncoding("UTF-8");
    populator.execute(jdbc.getDataSource());
  }

  private void insert(
      String key,
      String status,
      Instant dueAt,
      int attempts,
      int crashes,
      String claimedBy,
      String recurrence) {
    jdbc.update(
        "insert into timewheel_timers ("
            + COLUMNS_OF_2
            + ") values (?, 'parcel', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        isMySql() ? key.getBytes(UTF_8) : key,
        status,
        time(dueAt),
        ("[{\"text\":\"for " + key + "\",\"sent\":\"2027-01-01T00:00:00Z\"}]").getBytes(UTF_8),
        attempts,
        crashes,
        claimedBy,
        attempts == 0 ? null : time(dueAt.minusSeconds(60)),
        recurrence,
        attempts == 0 ? null : "java.io.IOException: déjà vu",
        recurrence != null
            ? null
            : "traceparent=00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01");
  }

  private Object time(Instant time) {
    return isMySql()
        ? time.getEpochSecond() * 1_000_000 + time.getNano() / 1_000
        : time.atOffset(ZoneOffset.UTC);
  }

  private boolean isMySql() {
    return database != TestDatabase.H2 && database != TestDatabase.POSTGRESQL;
  }
}

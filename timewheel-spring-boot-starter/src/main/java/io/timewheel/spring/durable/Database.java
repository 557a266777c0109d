package io.timewheel.spring.durable;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;

/** The databases that durable timers work with, and what sets them apart. */
enum Database {
  POSTGRESQL(" on conflict do nothing", " for update skip locked"),

  /** Its lock waits time out by themselves. */
  H2("", "");

  final String unlessPresent;
  final String skipLocked;

  Database(String unlessPresent, String skipLocked) {
    this.unlessPresent = unlessPresent;
    this.skipLocked = skipLocked;
  }

  /** Checks that the database is supported and has the table, and makes its commits durable. */
  static Database open(DataSource dataSource) {
    String advice = "Cannot reach the database of the durable timers";
    try (Connection connection = dataSource.getConnection();
        Statement statement = connection.createStatement()) {
      Database database = named(connection.getMetaData().getDatabaseProductName());
      advice =
          "Cannot read the table "
              + TimerTable.NAME
              + ". To create it, set timewheel.durable.initialize-schema=always or run "
              + DatabaseTimers.SCHEMA
              + " from the starter's jar.";
      statement.execute("select state from " + TimerTable.NAME + " where 1 = 0");
      if (database == H2 && !connection.getMetaData().getURL().contains(":mem:")) {
        advice =
            "Durable timers need an H2 user with admin rights, to SET WRITE_DELAY 0: by default H2 acknowledges a commit before it writes it";
        statement.execute("set write_delay 0");
      }
      return database;
    } catch (SQLException e) {
      throw new IllegalStateException(advice, e);
    }
  }

  private static Database named(String product) {
    return switch (product) {
      case "PostgreSQL" -> POSTGRESQL;
      case "H2" -> H2;
      default ->
          throw new IllegalStateException(
              "Durable timers need PostgreSQL or H2, but the database is " + product);
    };
  }
}

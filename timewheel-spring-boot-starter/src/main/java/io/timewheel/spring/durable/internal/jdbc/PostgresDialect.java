package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.TimerId;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Instant;
import org.postgresql.PGStatement;

/** PostgreSQL. */
final class PostgresDialect implements Dialect {
  /** Any number would do. This one spells "timewhee". */
  private static final long SCHEMA_LOCK = 0x74696d6577686565L;

  @Override
  public String scriptSuffix() {
    return "postgresql";
  }

  @Override
  public void put(Sql sql, TimerId id, Instant dueAt, byte[] payload) {
    sql.update(
        Tables.INSERT
            + " on conflict (timer_key, name) do update set due_at = excluded.due_at, payload = excluded.payload, "
            + Tables.MOVE,
        id,
        dueAt,
        payload);
  }

  /**
   * Has the statement planned each time. A plan that the server kept from when the table was nearly
   * empty reads all of it, however much it has grown since.
   */
  @Override
  public void setUp(PreparedStatement statement) throws SQLException {
    statement.unwrap(PGStatement.class).setPrepareThreshold(0);
  }

  /** One transaction, so a change that is cut short leaves no trace. */
  @Override
  public void upgrade(OwnConnection connection, Database database, Runnable script) {
    create(connection, script);
  }

  @Override
  public void create(OwnConnection connection, Runnable script) {
    connection.inTransaction(
        sql -> {
          sql.execute("select pg_advisory_xact_lock(" + SCHEMA_LOCK + ")");
          script.run();
          return true;
        });
  }
}

package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.Arming;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGStatement;

/** PostgreSQL. */
final class PostgresDialect implements Dialect {
  /** Any number would do. This one spells "timewhee". */
  private static final long SCHEMA_LOCK = 0x74696d6577686565L;

  private static final String OR_MOVE =
      " on conflict (timer_key, name) do update set due_at = excluded.due_at, payload = "
          + Tables.payloadUnlessOfSeries("excluded.payload", "'null'")
          + ", trace_context = excluded.trace_context, "
          + Tables.MOVE;

  private final boolean unicode;

  PostgresDialect(Connection connection) throws SQLException {
    this.unicode =
        "UTF8".equals(connection.unwrap(PGConnection.class).getParameterStatus("server_encoding"));
  }

  @Override
  public String scriptSuffix() {
    return "postgresql";
  }

  @Override
  public void put(Sql sql, Arming timer) {
    sql.update(Tables.INSERT + OR_MOVE, timer);
  }

  @Override
  public void putAll(Sql sql, List<Arming> timers) {
    Arming first = timers.get(0);
    sql.update(
        Tables.INSERT_INTO
            + " select timer_key, ?, to_timestamp(micros / 1000000) + micros % 1000000 * interval '1 microsecond', payload, ?, 'waiting'"
            + " from unnest(?::text[], ?::bigint[], ?::bytea[]) as given (timer_key, micros, payload)"
            + OR_MOVE,
        first.id().name(),
        first.traceContext(),
        timers.stream().map(timer -> timer.id().key()).toArray(String[]::new),
        timers.stream().mapToLong(timer -> Tables.micros(timer.dueAt())).toArray(),
        timers.stream().map(Arming::payload).toArray(byte[][]::new));
  }

  @Override
  public boolean insertIfAbsent(Sql sql, Arming timer) {
    return sql.update(Tables.INSERT + " on conflict do nothing", timer) > 0;
  }

  /** The status is tested in a form that no index serves, so that the keys find the rows. */
  @Override
  public List<String> deleteIfPlain(Sql sql, String instance, Keys keys) {
    return sql.query(
        "delete from "
            + Tables.TIMERS
            + " where ctid = any (array(select ctid from "
            + Tables.TIMERS
            + keys.where()
            + " and claimed_by = ? and status not in ('moved', 'cancelled') and recurrence is null for update skip locked)) returning timer_key",
        (row, index) -> row.getString(1),
        keys,
        instance);
  }

  @Override
  public void keepToIndexes(Sql sql) {
    sql.execute("set local enable_seqscan = off");
  }

  @Override
  public @Nullable String storable(@Nullable String text) {
    return text == null || unicode ? text : text.replaceAll("\\P{ASCII}", "?");
  }

  /**
   * Has the statement planned each time. A plan that the server kept from when the table was nearly
   * empty reads all of it, however much it has grown since. An insert has no such plan.
   */
  @Override
  public void setUp(PreparedStatement statement, String text) throws SQLException {
    if (!text.startsWith(Tables.INSERT_INTO)) {
      statement.unwrap(PGStatement.class).setPrepareThreshold(0);
    }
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

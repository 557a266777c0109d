package io.timewheel.spring.durable.internal.jdbc.dialect;

import io.timewheel.spring.durable.internal.model.Arming;
import io.timewheel.spring.durable.internal.model.Claim;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGStatement;
import org.springframework.jdbc.core.RowMapper;

/** PostgreSQL. */
final class PostgresDialect implements Dialect {
  /** Any number would do. This one spells "timewhee". */
  private static final long SCHEMA_LOCK = 0x74696d6577686565L;

  private static final String OR_MOVE =
      " on conflict (timer_key, name) do update set due_at = excluded.due_at, payload = "
          + Tables.payloadUnlessOfSeries("excluded.payload", "'null'")
          + ", trace_context = excluded.trace_context, "
          + Tables.MOVE;

  /**
   * Ends the transaction if this host vanishes. Every setting ends with the transaction, since a
   * pooler may give the session to anyone next.
   */
  private static final String IDLE_LIMIT =
      "set local idle_in_transaction_session_timeout = '" + MAX_IDLE_SECONDS + "s'";

  private static final String INDEXES_ONLY = "set local enable_seqscan = off";

  /** A small table that has to be scanned would now seem dear enough to compile the statement. */
  private static final String NO_COMPILING = "set local jit = off";

  /** The third is for a host that vanishes during a long answer. */
  private static final List<String> BEGIN =
      List.of(
          "set transaction isolation level read committed",
          IDLE_LIMIT,
          "set local tcp_user_timeout = '" + MAX_IDLE_SECONDS + "s'",
          INDEXES_ONLY,
          NO_COMPILING);

  /** Without the last, the server would plan {@link #DELETE_ONE} anew each time. */
  private static final List<String> LAST_STEP =
      List.of(
          IDLE_LIMIT, INDEXES_ONLY, NO_COMPILING, "set local plan_cache_mode = force_generic_plan");

  /** The status is tested in a form that no index serves, so that the keys find the rows. */
  private static final String PLAIN =
      " and claimed_by = ? and claim_number = ? and status not in ('moved', 'cancelled') and recurrence is null and next_at is null and not requested";

  /**
   * Every transactional handler runs this, and planning it would take longer than running it.
   * Written as an ordered range, it gets the primary key even while the table is empty, so its plan
   * can be kept.
   */
  private static final String DELETE_ONE =
      deleting(" where timer_key between ? and ? and name = ?" + PLAIN + " order by timer_key");

  /** The subquery keeps the planner from weighing each key. */
  private static final String DELETE_MANY =
      deleting(" where timer_key = any ((select ?::text[])::text[]) and name = ?" + PLAIN);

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
  public boolean putsInOneStatement(int isolation) {
    return isolation == Connection.TRANSACTION_READ_COMMITTED;
  }

  @Override
  public boolean insertUnlessTaken(Sql sql, String insert, Object... arguments) {
    return sql.update(insert + " on conflict do nothing", arguments) > 0;
  }

  /** One descent of the index for each name. */
  @Override
  public List<Clause> waitingHeads(List<String> names, Instant horizon) {
    return List.of(
        Clause.of(
            "(select handled, 'waiting', due_at from unnest(?::text[]) as handled, lateral (select due_at from "
                + Tables.TIMERS
                + " where status = 'waiting' and name = handled and due_at <= ? order by due_at limit 1) head)",
            names.toArray(String[]::new),
            horizon));
  }

  @Override
  public List<Claim> claim(
      Sql sql, Clause change, Clause selection, String columns, RowMapper<Claim> mapper) {
    return sql.query(
        "update "
            + Tables.TIMERS
            + change.text()
            + unlocked(selection.text())
            + " returning "
            + columns,
        mapper,
        change,
        selection);
  }

  @Override
  public List<String> deleteIfPlain(Sql sql, Holder holder, Keys keys) {
    RowMapper<String> key = (row, index) -> row.getString(1);
    return keys.keys().size() == 1
        ? sql.query(DELETE_ONE, key, keys.keys().get(0), keys, holder.instance(), holder.number())
        : sql.query(
            DELETE_MANY,
            key,
            keys.keys().toArray(String[]::new),
            keys.name(),
            holder.instance(),
            holder.number());
  }

  @Override
  public void awaitLock(Sql sql, TimerId id) {
    sql.execute("set local lock_timeout = '" + MAX_WAIT_SECONDS + "s'");
    sql.query(Tables.LOCK, (row, index) -> true, id);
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
    if (!text.startsWith("insert") && !text.equals(DELETE_ONE)) {
      statement.unwrap(PGStatement.class).setPrepareThreshold(0);
    }
  }

  @Override
  public void enterSession(Sql sql, int poolIsolation) {}

  @Override
  public void leaveSession(Sql sql, int poolIsolation) {}

  @Override
  public void begin(Sql sql) {
    sql.sendWithNext(BEGIN);
  }

  @Override
  public void beginLastStep(Sql sql) {
    sql.sendWithNext(LAST_STEP);
  }

  @Override
  public void takeTurnToChangeTables(Sql sql) {
    sql.execute("select pg_advisory_xact_lock(" + SCHEMA_LOCK + ")");
  }

  private static String deleting(String selection) {
    return "delete from " + Tables.TIMERS + unlocked(selection) + " returning timer_key";
  }

  /** The condition for those rows of a selection that no other transaction has locked. */
  private static String unlocked(String selection) {
    return " where ctid = any (array(select ctid from "
        + Tables.TIMERS
        + selection
        + " for update skip locked))";
  }
}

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
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGStatement;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.util.Assert;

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

  /** Planning a claim or its end can take longer than running it. */
  private static final String KEEP_PLANS = "set local plan_cache_mode = force_generic_plan";

  /** With no sort, only the index of the queues can serve a claim, even in an empty table. */
  private static final List<String> DELIVERY = List.of("set local enable_sort = off", KEEP_PLANS);

  private static final List<String> LAST_STEP =
      List.of(IDLE_LIMIT, INDEXES_ONLY, NO_COMPILING, KEEP_PLANS);

  /**
   * Goes straight to each row, and has no condition that an index could serve. A row that has moved
   * is not found, and one that has taken its place has another key or claim.
   */
  private static final String DELETE_PLAIN =
      "delete from "
          + Tables.TIMERS
          + " where ctid = any (array(select found from unnest(?::text[], ?::text[], ?::text[], ?::bigint[]) as given (address, key, instance, number),"
          + " lateral (select ctid as found from "
          + Tables.TIMERS
          + " where ctid = address::tid and timer_key is not distinct from key and claimed_by = instance and claim_number = number"
          + " and status not in ('moved', 'cancelled') and recurrence is null and next_at is null and not requested"
          + " for update skip locked) plain)) returning name, timer_key"
          + Tables.ONE_PLAN;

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
            + " where ctid = any (array(select ctid from "
            + Tables.TIMERS
            + selection.text()
            + " for update skip locked)) returning "
            + columns
            + Tables.ONE_PLAN,
        mapper,
        change,
        selection);
  }

  @Override
  public List<TimerId> deleteIfPlain(Sql sql, List<Map.Entry<TimerId, Holder>> claims) {
    @Nullable String[] addresses = new String[claims.size()];
    String[] keys = new String[claims.size()];
    String[] instances = new String[claims.size()];
    long[] numbers = new long[claims.size()];
    for (int i = 0; i < keys.length; i++) {
      Holder holder = claims.get(i).getValue();
      addresses[i] = holder.address();
      keys[i] = claims.get(i).getKey().key();
      instances[i] = holder.instance();
      numbers[i] = holder.number();
    }
    return sql.query(
        DELETE_PLAIN,
        (row, index) -> new TimerId(row.getString(1), row.getString(2)),
        addresses,
        keys,
        instances,
        numbers);
  }

  @Override
  public String rowAddress() {
    return "ctid";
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
    if (!text.startsWith("insert") && !text.endsWith(Tables.ONE_PLAN)) {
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
  public void beginDelivery(Sql sql) {
    sql.sendWithNext(DELIVERY);
  }

  @Override
  public void beginLastStep(Sql sql) {
    sql.sendWithNext(LAST_STEP);
  }

  /** The address of a row is not unique across partitions. */
  @Override
  public void checkUsable(Sql sql) {
    List<String> partitioned =
        sql.query(
            "select relname from pg_class where relkind = 'p' and oid = to_regclass('"
                + Tables.TIMERS
                + "')",
            (row, index) -> row.getString(1));
    Assert.state(
        partitioned.isEmpty(),
        () ->
            "The table "
                + partitioned.get(0)
                + " must not be partitioned. Create it as the durable timers' script does");
  }

  @Override
  public void takeTurnToChangeTables(Sql sql) {
    sql.execute("select pg_advisory_xact_lock(" + SCHEMA_LOCK + ")");
  }
}

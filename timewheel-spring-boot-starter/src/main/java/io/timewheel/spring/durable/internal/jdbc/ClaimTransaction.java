package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.Claim;
import io.timewheel.spring.durable.internal.ClaimStore;
import io.timewheel.spring.durable.internal.Due;
import io.timewheel.spring.durable.internal.TimerId;
import io.timewheel.spring.durable.internal.TimerQueue;
import io.timewheel.spring.durable.internal.TimerState;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The statements that take and end claims. Rows are locked by a query that skips locked ones, and
 * only then changed, so nothing here waits for a caller's transaction.
 */
final class ClaimTransaction implements ClaimStore.Transaction {

  /** With more keys than this, a planner may judge it cheaper to read the whole table. */
  private static final int FEW_KEYS = 8;

  private final Sql sql;
  private final Dialect dialect;
  private boolean claimed;
  private boolean keptToIndexes;

  ClaimTransaction(Sql sql) {
    this.sql = sql;
    this.dialect = sql.dialect;
  }

  boolean hasClaimed() {
    return claimed;
  }

  @Override
  public List<Due> dueBy(Collection<String> handled, Instant horizon, int limit) {
    List<String> names = List.copyOf(handled);
    String select =
        "(select name, status, due_at from " + dialect.timersByStatus() + " where due_at <= ? and ";
    String earliest = dialect.queueOrder() + " limit " + limit + ")";
    StringBuilder query =
        new StringBuilder(
            select
                + "status = 'suspect' and name in "
                + Tables.parameters(names.size())
                + earliest);
    List<Object> arguments = new ArrayList<>(List.of(horizon));
    arguments.addAll(names);
    for (String name : names) {
      query
          .append(" union all ")
          .append(select)
          .append("status = 'waiting' and name = ?")
          .append(earliest);
      arguments.addAll(List.of(horizon, name));
    }
    return sql.query(
        query.toString(),
        (row, index) ->
            new Due(
                new TimerQueue(row.getString(1), Tables.status(row.getString(2))),
                dialect.readTime(row, 3)),
        arguments.toArray());
  }

  @Override
  public List<Claim> claim(String instance, TimerQueue queue, Instant now, int limit) {
    List<Claim> claims =
        sql.query(
            Tables.SELECT_STATE
                + ", payload, trace_context from "
                + dialect.timersByStatus()
                + " where status = ? and name = ? and due_at <= ?"
                + dialect.queueOrder()
                + " limit "
                + limit
                + " for update skip locked",
            (row, index) ->
                new Claim(id(queue.name(), row), state(row), row.getBytes(9), row.getString(10)),
            Tables.text(queue.status()),
            queue.name(),
            now);
    for (Keys keys : groups(claims.stream().map(Claim::id).toList())) {
      sql.update(
          "update "
              + dialect.timersByKey()
              + " set status = 'running', claimed_by = ?"
              + keys.where(),
          instance,
          keys);
    }
    claimed |= !claims.isEmpty();
    return claims;
  }

  @Override
  public Set<TimerId> deleteIfPlain(String instance, Set<TimerId> ids) {
    Set<TimerId> deleted = new HashSet<>();
    for (Keys keys : groups(ids)) {
      dialect
          .deleteIfPlain(sql, instance, keys)
          .forEach(key -> deleted.add(new TimerId(keys.name(), key)));
    }
    return deleted;
  }

  @Override
  public Map<TimerId, TimerState> lockClaims(String instance, Set<TimerId> ids) {
    return claimsOf(instance, ids, " for update skip locked");
  }

  @Override
  public long beatsOf(String instance) {
    return sql.query(
            "select coalesce(max(beats), 0) from " + Tables.INSTANCES + " where id = ?",
            (row, index) -> row.getLong(1),
            instance)
        .get(0);
  }

  @Override
  public Set<TimerId> heldBy(String instance, Set<TimerId> ids) {
    return claimsOf(instance, ids, "").keySet();
  }

  @Override
  public void delete(Set<TimerId> ids) {
    for (Keys keys : groups(ids)) {
      sql.update(dialect.deleteByKey() + keys.where(), keys);
    }
  }

  @Override
  public void release(Map<TimerId, TimerState> states) {
    List<@Nullable Object[]> rows = new ArrayList<>();
    states.forEach(
        (id, state) ->
            rows.add(
                new @Nullable Object[] {
                  Tables.text(state.status()),
                  state.dueAt(),
                  state.attempts(),
                  state.crashes(),
                  state.scheduledFor(),
                  state.recurrence(),
                  dialect.storable(state.lastError()),
                  id
                }));
    if (!rows.isEmpty()) {
      sql.updateAll(
          "update "
              + dialect.timersByKey()
              + " set claimed_by = null, status = ?, due_at = ?, attempts = ?, crashes = ?, scheduled_for = ?, recurrence = ?, last_error = ?,"
              // Else every later run of a series would join the trace that once moved it.
              + " trace_context = case when recurrence is null then trace_context end"
              + Tables.BY_ID,
          rows);
    }
  }

  private Map<TimerId, TimerState> claimsOf(String instance, Set<TimerId> ids, String locking) {
    Map<TimerId, TimerState> states = new HashMap<>();
    for (Keys keys : groups(ids)) {
      sql.query(
              Tables.SELECT_STATE
                  + " from "
                  + dialect.timersByKey()
                  + keys.where()
                  + " and claimed_by = ?"
                  + locking,
              (row, index) -> Map.entry(id(keys.name(), row), state(row)),
              keys,
              instance)
          .forEach(found -> states.put(found.getKey(), found.getValue()));
    }
    return states;
  }

  private List<Keys> groups(Collection<TimerId> ids) {
    if (ids.size() > FEW_KEYS && !keptToIndexes) {
      keptToIndexes = true;
      dialect.keepToIndexes(sql);
    }
    return Keys.of(ids);
  }

  private TimerId id(String name, ResultSet row) throws SQLException {
    return new TimerId(name, dialect.readKey(row, 1));
  }

  private TimerState state(ResultSet row) throws SQLException {
    return Tables.state(row, dialect);
  }
}

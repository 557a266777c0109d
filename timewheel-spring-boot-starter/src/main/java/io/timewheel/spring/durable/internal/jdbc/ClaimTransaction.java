package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.Claim;
import io.timewheel.spring.durable.internal.ClaimStore;
import io.timewheel.spring.durable.internal.TimerId;
import io.timewheel.spring.durable.internal.TimerQueue;
import io.timewheel.spring.durable.internal.TimerState;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The statements that take and end claims. Rows are locked by a query that skips locked ones, and
 * only then changed, so nothing here waits for a caller's transaction.
 */
final class ClaimTransaction implements ClaimStore.Transaction {
  private static final String STATE = "select timer_key, status, due_at, attempts, crashes";

  private final Sql sql;
  private final Dialect dialect;
  private boolean claimed;

  ClaimTransaction(Sql sql) {
    this.sql = sql;
    this.dialect = sql.dialect;
  }

  boolean hasClaimed() {
    return claimed;
  }

  @Override
  public List<Claim> claim(String instance, TimerQueue queue, Instant now, int limit) {
    List<Claim> claims =
        sql.query(
            STATE
                + ", payload from "
                + dialect.timersByStatus()
                + " where status = ? and name = ? and due_at <= ?"
                + dialect.queueOrder()
                + " limit "
                + limit
                + " for update skip locked",
            (row, index) -> new Claim(id(queue.name(), row), state(row), row.getBytes(6)),
            Tables.text(queue.status()),
            queue.name(),
            now);
    for (Keys keys : Keys.of(claims.stream().map(Claim::id).toList())) {
      sql.update(
          "update "
              + dialect.timersByKey()
              + " set status = 'running', claimed_by = ?"
              + keys.where(),
          instance,
          keys);
    }
    if (!claims.isEmpty()) {
      claimed = true;
      dialect.beforeCommit(sql);
    }
    return claims;
  }

  @Override
  public Map<TimerId, TimerState> lockClaims(String instance, Set<TimerId> ids) {
    return claimsOf(instance, ids, " for update skip locked");
  }

  @Override
  public Set<TimerId> heldBy(String instance, Set<TimerId> ids) {
    return claimsOf(instance, ids, "").keySet();
  }

  @Override
  public void delete(Set<TimerId> ids) {
    for (Keys keys : Keys.of(ids)) {
      sql.update(dialect.deleteByKey() + keys.where(), keys);
    }
  }

  @Override
  public void release(Map<TimerId, TimerState> states) {
    List<Object[]> rows = new ArrayList<>();
    states.forEach(
        (id, state) ->
            rows.add(
                new Object[] {
                  Tables.text(state.status()), state.dueAt(), state.attempts(), state.crashes(), id
                }));
    if (!rows.isEmpty()) {
      sql.updateAll(
          "update "
              + dialect.timersByKey()
              + " set claimed_by = null, status = ?, due_at = ?, attempts = ?, crashes = ?"
              + Tables.BY_ID,
          rows);
    }
  }

  private Map<TimerId, TimerState> claimsOf(String instance, Set<TimerId> ids, String locking) {
    Map<TimerId, TimerState> states = new HashMap<>();
    for (Keys keys : Keys.of(ids)) {
      sql.query(
              STATE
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

  private TimerId id(String name, ResultSet row) throws SQLException {
    return new TimerId(name, dialect.readKey(row, 1));
  }

  private TimerState state(ResultSet row) throws SQLException {
    return new TimerState(
        Tables.status(row.getString(2)), dialect.readTime(row, 3), row.getInt(4), row.getInt(5));
  }
}

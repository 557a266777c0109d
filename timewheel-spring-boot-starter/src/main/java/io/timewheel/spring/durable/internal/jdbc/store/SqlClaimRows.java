package io.timewheel.spring.durable.internal.jdbc.store;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.internal.jdbc.dialect.Clause;
import io.timewheel.spring.durable.internal.jdbc.dialect.Dialect;
import io.timewheel.spring.durable.internal.jdbc.dialect.Keys;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.Tables;
import io.timewheel.spring.durable.internal.model.Claim;
import io.timewheel.spring.durable.internal.model.ClaimRows;
import io.timewheel.spring.durable.internal.model.Due;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerQueue;
import io.timewheel.spring.durable.internal.model.TimerState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowMapper;

/**
 * The statements that take and end claims. Rows are locked by a query that skips locked ones, and
 * only then changed, so nothing here waits for a caller's transaction.
 */
final class SqlClaimRows implements ClaimRows {
  private final Sql sql;
  private final Dialect dialect;
  private final boolean canLockChangedRows;
  private boolean claimed;

  SqlClaimRows(Sql sql, boolean canLockChangedRows) {
    this.sql = sql;
    this.dialect = sql.dialect;
    this.canLockChangedRows = canLockChangedRows;
  }

  boolean hasClaimed() {
    return claimed;
  }

  @Override
  public List<Due> heads(Collection<String> names, Instant horizon) {
    RowMapper<Due> head =
        (row, index) ->
            new Due(
                new TimerQueue(row.getString(1), Tables.status(row.getString(2))),
                dialect.readTime(row, 3));
    // These two statuses are rare, so their names are sorted out here. They share the first query.
    Clause rare =
        Clause.of(
            "(select name, status, min(due_at) from "
                + dialect.timersByStatus()
                + " where status in ('suspect', 'cancelled') and claimed_by is null and due_at <= ? group by status, name) union all ",
            horizon);
    List<Due> heads = new ArrayList<>();
    for (Clause waiting : dialect.waitingHeads(List.copyOf(names), horizon)) {
      heads.addAll(sql.query(rare.text() + waiting.text(), head, rare, waiting));
      rare = Clause.of("");
    }
    heads.removeIf(due -> !names.contains(due.queue().name()));
    return heads;
  }

  @Override
  public Optional<Due> nextAfter(TimerQueue queue, Instant time) {
    return sql
        .query(
            "select due_at from "
                + dialect.timersByStatus()
                + " where status = ? and name = ? and due_at > ?"
                + dialect.queueOrder()
                + " limit 1",
            (row, index) -> new Due(queue, dialect.readTime(row, 1)),
            Tables.text(queue.status()),
            queue.name(),
            time)
        .stream()
        .findFirst();
  }

  @Override
  public List<TimerId> dueBetween(TimerQueue queue, Instant from, Instant until) {
    return sql.query(
        "select timer_key from "
            + dialect.timersByStatus()
            + " where status = ? and name = ? and due_at >= ? and due_at <= ? and claimed_by is null"
            + dialect.queueOrder()
            + " limit 20",
        (row, index) -> new TimerId(queue.name(), dialect.readKey(row, 1)),
        Tables.text(queue.status()),
        queue.name(),
        from,
        until);
  }

  @Override
  public List<Claim> claim(
      Holder holder, TimerQueue queue, Instant from, Instant until, int limit) {
    boolean cancelled = queue.status() == Status.CANCELLED;
    List<Claim> claims =
        new ArrayList<>(
            dialect.claim(
                sql,
                Clause.of(
                    " set status = "
                        + (cancelled ? "'cancelled'" : "'running'")
                        + ", claimed_by = ?, claim_number = ?, claimed_at = ?",
                    holder.instance(),
                    holder.number(),
                    requireNonNull(holder.since())),
                Clause.of(
                    " where status = ? and name = ? and due_at >= ? and due_at <= ?"
                        + (cancelled ? " and claimed_by is null" : "")
                        + dialect.queueOrder()
                        + " limit ?",
                    Tables.text(queue.status()),
                    queue.name(),
                    from,
                    until,
                    limit),
                Tables.CLAIMED_STATE + ", payload, trace_context, " + dialect.rowAddress(),
                (row, index) ->
                    new Claim(
                        new TimerId(queue.name(), dialect.readKey(row, 1)),
                        holder.at(row.getString(14)),
                        Tables.state(row, dialect, queue.status(), holder),
                        row.getBytes(12),
                        row.getString(13))));
    claims.sort(Comparator.comparing(claim -> claim.state().dueAt()));
    claimed |= !claims.isEmpty();
    return claims;
  }

  @Override
  public List<TimerId> deleteIfPlain(List<Map.Entry<TimerId, Holder>> claims) {
    return claims.isEmpty() ? List.of() : dialect.deleteIfPlain(sql, claims);
  }

  @Override
  public Map<TimerId, TimerState> lock(Set<TimerId> ids) {
    return read(ids, " for update skip locked");
  }

  @Override
  public boolean canLockChangedRows() {
    return canLockChangedRows;
  }

  @Override
  public Map<TimerId, TimerState> find(Set<TimerId> ids) {
    return read(ids, "");
  }

  @Override
  public void delete(Set<TimerId> ids) {
    for (Keys keys : Keys.of(ids)) {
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
                  dialect.storable(state.lastError()),
                  state.plannedAt(),
                  state.succeededAt(),
                  state.nextAt(),
                  state.nextAt() == null,
                  state.nextAt() != null,
                  id
                }));
    sql.updateAll(
        "update "
            + dialect.timersByKey()
            + " set claimed_by = null, claimed_at = null, requested = false, status = ?, due_at = ?, attempts = ?, crashes = ?,"
            + " scheduled_for = ?, last_error = ?, planned_at = ?, succeeded_at = ?, next_at = ?,"
            // The next payload takes its place when the next time has.
            + " payload = coalesce(case when ? then next_payload end, payload), next_payload = case when ? then next_payload end,"
            // Else every later run of a series would join the trace that once moved it.
            + " trace_context = case when recurrence is null then trace_context end"
            + Tables.BY_ID,
        rows);
  }

  private Map<TimerId, TimerState> read(Set<TimerId> ids, String locking) {
    Map<TimerId, TimerState> states = new HashMap<>();
    for (Keys keys : Keys.of(ids)) {
      states.putAll(
          SqlTimerReads.states(
              sql,
              "select " + Tables.STATE + " from " + dialect.timersByKey() + keys.where() + locking,
              keys));
    }
    return states;
  }
}

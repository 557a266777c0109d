package io.timewheel.spring.durable.internal.jdbc.store;

import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.jdbc.dialect.Clause;
import io.timewheel.spring.durable.internal.jdbc.dialect.Dialect;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.Tables;
import io.timewheel.spring.durable.internal.model.DueTimes;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerRows;
import io.timewheel.spring.durable.internal.model.TimerState;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The half of a caller's statements that only reads timers. */
abstract class SqlTimerReads implements TimerRows {
  /** Takes a name. */
  static final String PARKED = " where status = 'parked' and name = ?";

  private static final String SELECT = "select " + Tables.STATE + " from ";

  final Sql sql;
  final Dialect dialect;

  SqlTimerReads(Sql sql) {
    this.sql = sql;
    this.dialect = sql.dialect;
  }

  @Override
  public Optional<TimerState> find(TimerId id) {
    return Optional.ofNullable(states(sql, SELECT + Tables.TIMERS + Tables.BY_ID, id).get(id));
  }

  @Override
  public List<DurableTimer> list(
      String name, List<Status> statuses, @Nullable DurableTimer after, int limit) {
    Clause following = after == null ? Clause.of("") : following(after);
    String ofOneStatus =
        "("
            + SELECT
            + dialect.timersByStatus()
            + " where status = ? and name = ?"
            + following.text()
            + dialect.queueOrder()
            + ", timer_key limit "
            + limit
            + ")";
    return sql.query(
        "select * from ("
            + String.join(" union all ", Collections.nCopies(statuses.size(), ofOneStatus))
            + ") listed order by due_at, timer_key limit "
            + limit,
        (row, index) -> Tables.state(row, dialect).describe(Tables.id(row, dialect)),
        statuses.stream()
            .flatMap(status -> Stream.of(Tables.text(status), name, following))
            .toArray());
  }

  @Override
  public List<String> parked(String name, int limit) {
    return sql.query(
        "select timer_key from "
            + dialect.timersByStatus()
            + PARKED
            + " order by timer_key limit ?",
        (row, index) -> dialect.readKey(row, 1),
        name,
        limit);
  }

  @Override
  public Map<String, TimerState> declared() {
    Map<String, TimerState> byName = new TreeMap<>();
    states(
            sql,
            SELECT + dialect.timersByKey() + " where timer_key = ?",
            dialect.keyValue(DurableScheduled.KEY))
        .forEach((id, state) -> byName.put(id.name(), state));
    byName.values().removeIf(state -> state.status() == Status.CANCELLED);
    return byName;
  }

  @Override
  public Map<TimerId, TimerState> plannedAfter(Instant time) {
    Map<TimerId, TimerState> states =
        states(sql, SELECT + Tables.TIMERS + " where planned_at > ?", time);
    states
        .values()
        .removeIf(state -> state.status() != Status.WAITING || state.recurrence() == null);
    return states;
  }

  @Override
  public SortedMap<String, DurableTimers.Counts> counts(Instant now, Set<String> handled) {
    List<Object> names = List.copyOf(handled);
    String query =
        "select name, count(case when status <> 'parked' then 1 end),"
            + " count(case when status in ('waiting', 'suspect') and due_at <= ? then 1 end),"
            + " count(case when status = 'parked' then 1 end) from "
            + Tables.TIMERS
            + " where timer_key <> ?"
            + (names.isEmpty() ? "" : " or name in " + Tables.parameters(names.size()))
            + " group by name";
    SortedMap<String, DurableTimers.Counts> counts = new TreeMap<>();
    sql.query(
            query,
            (row, index) ->
                Map.entry(
                    row.getString(1),
                    new DurableTimers.Counts(row.getLong(2), row.getLong(3), row.getLong(4))),
            now,
            dialect.keyValue(DurableScheduled.KEY),
            new Clause("", names))
        .forEach(entry -> counts.put(entry.getKey(), entry.getValue()));
    return counts;
  }

  /** Runs a query for {@link Tables#STATE}. */
  static Map<TimerId, TimerState> states(Sql sql, String query, Object argument) {
    Map<TimerId, TimerState> states = new HashMap<>();
    sql.query(
            query,
            (row, index) -> Map.entry(Tables.id(row, sql.dialect), Tables.state(row, sql.dialect)),
            argument)
        .forEach(found -> states.put(found.getKey(), found.getValue()));
    return states;
  }

  /** A requested run is shown with the time of the request, but stored before all others. */
  private Clause following(DurableTimer after) {
    boolean atOnce =
        find(new TimerId(after.name(), after.key())).filter(TimerState::isAtOnce).isPresent();
    Instant time = atOnce ? DueTimes.AT_ONCE : after.dueAt();
    return Clause.of(
        " and " + dialect.afterTimeAndKey(), time, time, dialect.keyValue(after.key()));
  }
}

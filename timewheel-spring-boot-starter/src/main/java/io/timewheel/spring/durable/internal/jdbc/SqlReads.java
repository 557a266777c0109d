package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers.Counts;
import io.timewheel.spring.durable.internal.Status;
import io.timewheel.spring.durable.internal.TimerId;
import io.timewheel.spring.durable.internal.TimerState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowMapper;

/** Reads timers, as one connection sees them. */
final class SqlReads implements RangeReads {
  private final Sql sql;
  private final Dialect dialect;

  SqlReads(Sql sql) {
    this.sql = sql;
    this.dialect = sql.dialect;
  }

  Optional<TimerState> find(TimerId id) {
    return sql
        .query(
            Tables.SELECT_STATE + " from " + Tables.TIMERS + Tables.BY_ID,
            (row, index) -> Tables.state(row, dialect),
            id)
        .stream()
        .findFirst();
  }

  @Override
  public List<DurableTimer> list(
      String name, List<Status> statuses, @Nullable DurableTimer after, int limit) {
    String ofOneStatus =
        "("
            + Tables.SELECT_STATE
            + " from "
            + dialect.timersByStatus()
            + " where status = ? and name = ?"
            + (after == null ? "" : " and " + dialect.afterTimeAndKey())
            + dialect.queueOrder()
            + ", timer_key limit "
            + limit
            + ")";
    List<Object> arguments = new ArrayList<>();
    for (Status status : statuses) {
      arguments.addAll(List.of(Tables.text(status), name));
      if (after != null) {
        arguments.addAll(List.of(after.dueAt(), after.dueAt(), dialect.keyValue(after.key())));
      }
    }
    String query =
        "select * from ("
            + String.join(" union all ", Collections.nCopies(statuses.size(), ofOneStatus))
            + ") listed order by due_at, timer_key limit "
            + limit;
    return sql.query(query, timerOf(name), arguments.toArray());
  }

  /** Those of some timers that have one of the statuses. */
  List<DurableTimer> timersOf(Keys keys, List<Status> statuses) {
    return sql.query(
        Tables.SELECT_STATE
            + " from "
            + dialect.timersByKey()
            + keys.where()
            + " and status in "
            + Tables.parameters(statuses.size()),
        timerOf(keys.name()),
        Stream.concat(Stream.of(keys), statuses.stream().map(Tables::text)).toArray());
  }

  @Override
  public List<String> parked(String name, int limit) {
    return sql.query(
        "select timer_key from "
            + dialect.timersByStatus()
            + Tables.PARKED
            + " order by timer_key limit ?",
        (row, index) -> dialect.readKey(row, 1),
        name,
        limit);
  }

  @Override
  public SortedMap<String, Counts> counts(Instant now, Set<String> handled) {
    return count(Tables.TIMERS + " where ", List.of(), now, handled);
  }

  /** The share that some timers have in the {@link #counts}. */
  SortedMap<String, Counts> countsOf(Keys keys, Instant now, Set<String> handled) {
    return count(dialect.timersByKey() + keys.where() + " and ", List.of(keys), now, handled);
  }

  private SortedMap<String, Counts> count(
      String source, List<Keys> keys, Instant now, Set<String> handled) {
    List<String> names = List.copyOf(handled);
    List<Object> arguments = new ArrayList<>(List.of(now));
    arguments.addAll(keys);
    arguments.add(dialect.keyValue(DurableScheduled.KEY));
    arguments.addAll(names);
    String query =
        "select name, count(case when status <> 'parked' then 1 end),"
            + " count(case when status in ('waiting', 'suspect') and due_at <= ? then 1 end),"
            + " count(case when status = 'parked' then 1 end) from "
            + source
            + "(timer_key <> ?"
            + (names.isEmpty() ? "" : " or name in " + Tables.parameters(names.size()))
            + ") group by name";
    RowMapper<Map.Entry<String, Counts>> named =
        (row, index) ->
            Map.entry(row.getString(1), new Counts(row.getLong(2), row.getLong(3), row.getLong(4)));
    SortedMap<String, Counts> counts = new TreeMap<>();
    sql.query(query, named, arguments.toArray())
        .forEach(entry -> counts.put(entry.getKey(), entry.getValue()));
    return counts;
  }

  private RowMapper<DurableTimer> timerOf(String name) {
    return (row, index) ->
        Tables.state(row, dialect).describe(new TimerId(name, dialect.readKey(row, 1)));
  }
}

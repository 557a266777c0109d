package io.timewheel.spring.durable.internal.jdbc.store;

import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.internal.jdbc.dialect.Clause;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.Tables;
import io.timewheel.spring.durable.internal.model.DueTimes;
import io.timewheel.spring.durable.internal.model.FigureRows;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.RowMapper;

/** The queries of monitoring. */
record SqlFigureRows(Sql sql) implements FigureRows {
  private static final String WAITING = "status in ('waiting', 'suspect')";
  private static final int NAMES_IN_A_STATEMENT = 1000;

  @Override
  public List<Claimed> claimed() {
    return sql.query(
        "select name, claimed_by, claimed_at, count(*), count(recurrence) from "
            + sql.dialect.timersByStatus()
            + " where status in ('running', 'moved', 'cancelled') and claimed_by is not null"
            + " group by name, claimed_by, claimed_at",
        (row, index) ->
            new Claimed(
                row.getString(1),
                row.getString(2),
                sql.dialect.readTimeOrNull(row, 3),
                row.getLong(4),
                row.getLong(5) > 0));
  }

  @Override
  public Map<String, Long> parked() {
    return count(Clause.of(" where status = 'parked'"));
  }

  /** The index has the name before the time, so only with the names can it skip what is not due. */
  @Override
  public Map<String, Long> dueBy(Instant time, List<String> names) {
    Map<String, Long> due = new HashMap<>();
    for (int from = 0; from < names.size(); from += NAMES_IN_A_STATEMENT) {
      List<Object> some =
          List.copyOf(names.subList(from, Math.min(from + NAMES_IN_A_STATEMENT, names.size())));
      Clause named =
          new Clause(" where " + WAITING + " and name in " + Tables.parameters(some.size()), some);
      due.putAll(
          count(
              Clause.of(
                  named.text() + " and due_at > ? and due_at <= ?",
                  named,
                  DueTimes.AT_ONCE,
                  time)));
      // A requested run is due since its request, which the index does not have.
      count(
              Clause.of(
                  named.text() + " and due_at = ? and scheduled_for <= ?",
                  named,
                  DueTimes.AT_ONCE,
                  time))
          .forEach((name, requested) -> due.merge(name, requested, Long::sum));
    }
    return due;
  }

  @Override
  public Duration longestSuccess(String name) {
    return sql.query(
            "select max(duration_micros) from "
                + Tables.RUNS
                + " where name = ? and outcome = 'succeeded'",
            (row, index) -> Duration.of(row.getLong(1), ChronoUnit.MICROS),
            name)
        .get(0);
  }

  @Override
  public Map<String, Stored> stored() {
    return byName(
        "select name, count(case when status <> 'parked' then 1 end),"
            + (" count(case when " + WAITING + " then 1 end),")
            + " count(case when last_error is not null and status <> 'parked' then 1 end),"
            + (" min(case when last_error is not null and " + WAITING + " then due_at end),")
            + " coalesce(min(case when status <> 'parked' then last_error end), min(last_error))"
            + (" from " + Tables.TIMERS),
        Clause.of(""),
        (row, index) ->
            new Stored(
                row.getLong(2),
                row.getLong(3),
                row.getLong(4),
                sql.dialect.readTimeOrNull(row, 5),
                row.getString(6)));
  }

  @Override
  public Map<String, RunCounts> runsOfJobs() {
    return byName(
        "select name, count(*), count(case when outcome in ('failed', 'timed_out') then 1 end) from "
            + Tables.RUNS,
        Clause.of(" where timer_key = ?", sql.dialect.keyValue(DurableScheduled.KEY)),
        (row, index) -> new RunCounts(row.getLong(2), row.getLong(3)));
  }

  private Map<String, Long> count(Clause where) {
    return byName(
        "select name, count(*) from " + sql.dialect.timersByStatus(),
        where,
        (row, index) -> row.getLong(2));
  }

  private <T> Map<String, T> byName(String select, Clause where, RowMapper<T> value) {
    Map<String, T> found = new HashMap<>();
    sql.query(
            select + where.text() + " group by name",
            (row, index) -> Map.entry(row.getString(1), value.mapRow(row, index)),
            where)
        .forEach(entry -> found.put(entry.getKey(), entry.getValue()));
    return found;
  }
}

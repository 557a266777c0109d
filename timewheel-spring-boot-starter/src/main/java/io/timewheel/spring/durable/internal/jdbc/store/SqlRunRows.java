package io.timewheel.spring.durable.internal.jdbc.store;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.timewheel.spring.durable.DurableRun;
import io.timewheel.spring.durable.internal.jdbc.dialect.Clause;
import io.timewheel.spring.durable.internal.jdbc.dialect.Dialect;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.Tables;
import io.timewheel.spring.durable.internal.model.RunRows;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The table of runs. */
record SqlRunRows(Sql sql) implements RunRows {
  private static final String COLUMNS =
      "timer_key, name, due_at, started_at, duration_micros, instance, attempt, outcome, error";
  private static final String ROW = Tables.parameters(9);
  private static final int ROWS_IN_A_STATEMENT = 128;

  @Override
  public void add(List<DurableRun> runs) {
    for (int from = 0; from < runs.size(); from += ROWS_IN_A_STATEMENT) {
      List<DurableRun> some = runs.subList(from, Math.min(from + ROWS_IN_A_STATEMENT, runs.size()));
      List<@Nullable Object> arguments = new ArrayList<>();
      for (DurableRun run : some) {
        Collections.addAll(
            arguments,
            new TimerId(run.name(), run.key()),
            run.dueAt(),
            run.started(),
            MICROSECONDS.convert(run.duration()),
            run.instance(),
            run.attempt(),
            Tables.text(run.outcome()),
            sql.dialect.storable(run.error()));
      }
      sql.update(
          "insert into "
              + Tables.RUNS
              + " ("
              + COLUMNS
              + ") values "
              + String.join(", ", Collections.nCopies(some.size(), ROW)),
          arguments.toArray());
    }
  }

  @Override
  public List<DurableRun> latest(String name, @Nullable String key, int limit) {
    // Each order is that of an index, so the database cannot choose to go through all runs by id.
    Clause selection =
        key == null
            ? Clause.of(" where name = ? order by name desc, id desc", name)
            : Clause.of(
                Tables.BY_ID + " order by timer_key desc, name desc, id desc",
                new TimerId(name, key));
    return sql
        .query(
            "select " + COLUMNS + " from " + Tables.RUNS + selection.text() + " limit " + limit,
            (row, index) -> read(row),
            selection)
        .stream()
        .sorted(Comparator.comparing(DurableRun::started).reversed())
        .toList();
  }

  @Override
  public List<String> names() {
    return sql.query("select distinct name from " + Tables.RUNS, (row, index) -> row.getString(1));
  }

  @Override
  public long newestBeyond(String name, int kept) {
    return sql
        .query(
            "select id from "
                + Tables.RUNS
                + " where name = ? order by name desc, id desc limit 1 offset "
                + kept,
            (row, index) -> row.getLong(1),
            name)
        .stream()
        .findFirst()
        .orElse(0L);
  }

  /** With scalar subqueries, which no database turns into a pass over all timers. */
  @Override
  public List<Long> expired(String name, long from, long upTo, Instant startedBefore, int limit) {
    return sql.query(
        "select id from "
            + Tables.RUNS
            + " r where name = ? and id > ? and (id <= ? or started_at < ?)"
            + " and ((select recurrence from "
            + Tables.TIMERS
            + " t where t.timer_key = r.timer_key and t.name = r.name) is null"
            + " or (select 1 from "
            + Tables.RUNS
            + " later where later.timer_key = r.timer_key and later.name = r.name and later.id > r.id limit 1) is not null)"
            + " order by name, id limit "
            + limit,
        (row, index) -> row.getLong(1),
        name,
        from,
        upTo,
        startedBefore);
  }

  @Override
  public void delete(List<Long> numbers) {
    sql.update(
        "delete from " + Tables.RUNS + " where id in " + Tables.parameters(numbers.size()),
        numbers.toArray());
  }

  private DurableRun read(ResultSet row) throws SQLException {
    Dialect dialect = sql.dialect;
    return new DurableRun(
        row.getString(2),
        dialect.readKey(row, 1),
        dialect.readTime(row, 3),
        dialect.readTime(row, 4),
        Duration.of(row.getLong(5), ChronoUnit.MICROS),
        row.getString(6),
        row.getInt(7),
        DurableRun.Outcome.valueOf(row.getString(8).toUpperCase(Locale.ROOT)),
        row.getString(9));
  }
}

package io.timewheel.spring.durable.internal.jdbc.store;

import io.timewheel.spring.durable.internal.jdbc.dialect.Clause;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.Tables;
import io.timewheel.spring.durable.internal.model.DueTimes;
import io.timewheel.spring.durable.internal.model.NameRows;
import io.timewheel.spring.durable.internal.model.NameState;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The table of names. A name gets its row when it first has something to store. */
record SqlNameRows(Sql sql) implements NameRows {
  private static final String UPDATE = "update " + Tables.NAMES;

  @Override
  public Map<String, NameState> all() {
    return read(Clause.of(""));
  }

  @Override
  public Map<String, NameState> withInterruptions() {
    return read(Clause.of(" where paused or missed_until is not null" + Tables.ONE_PLAN));
  }

  @Override
  public NameState of(String name) {
    return read(Clause.of(" where name = ?", name)).getOrDefault(name, NameState.PLAIN);
  }

  @Override
  public void pause(String name) {
    change(name, Clause.of(" set paused = true"));
  }

  @Override
  public void resume(String name, Instant now) {
    sql.update(
        UPDATE + " set paused = false, missed_until = ? where name = ? and paused", now, name);
  }

  @Override
  public void arrive(String name, Instant now, @Nullable Instant unlessSeenSince) {
    if (unlessSeenSince != null) {
      NameState before = of(name);
      if (!before.seenSince(unlessSeenSince) || before.seenSince(now.plus(DueTimes.CLOCK_SKEW))) {
        change(name, Clause.of(" set missed_until = ?", now));
      }
    }
    change(name, Clause.of(" set seen_at = ?", now));
  }

  @Override
  public void confirm(Collection<String> names, Instant now) {
    List<Object> unlocked =
        sql.query(
            "select name from "
                + Tables.NAMES
                + " where name in "
                + Tables.parameters(names.size())
                + " for update skip locked",
            (row, index) -> row.getString(1),
            names.toArray());
    if (!unlocked.isEmpty()) {
      Clause these = new Clause(" where name in " + Tables.parameters(unlocked.size()), unlocked);
      sql.update(UPDATE + " set seen_at = ?" + these.text(), now, these);
    }
  }

  private void change(String name, Clause change) {
    String update = UPDATE + change.text() + " where name = ?";
    if (sql.update(update, change, name) == 0) {
      sql.dialect.insertUnlessTaken(
          sql, "insert into " + Tables.NAMES + " (name) values (?)", name);
      sql.update(update, change, name);
    }
  }

  private Map<String, NameState> read(Clause where) {
    Map<String, NameState> names = new HashMap<>();
    sql.query(
            "select name, paused, seen_at, missed_until from " + Tables.NAMES + where.text(),
            (row, index) ->
                Map.entry(
                    row.getString(1),
                    new NameState(
                        row.getBoolean(2),
                        sql.dialect.readTimeOrNull(row, 3),
                        sql.dialect.readTimeOrNull(row, 4))),
            where)
        .forEach(found -> names.put(found.getKey(), found.getValue()));
    return names;
  }
}

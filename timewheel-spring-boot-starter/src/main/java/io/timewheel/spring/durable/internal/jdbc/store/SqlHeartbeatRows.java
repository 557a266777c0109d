package io.timewheel.spring.durable.internal.jdbc.store;

import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.Tables;
import io.timewheel.spring.durable.internal.model.HeartbeatRows;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The table of instances. */
record SqlHeartbeatRows(Sql sql) implements HeartbeatRows {
  private record Row(Beat beat, @Nullable TimerId timer, Holder holder) {}

  @Override
  public void store(Beat beat) {
    if (sql.update(
            "update " + Tables.INSTANCES + " set beats = ? where id = ?",
            beat.beats(),
            beat.instance())
        == 0) {
      sql.update(
          "insert into " + Tables.INSTANCES + " (id, beats) values (?, ?)",
          beat.instance(),
          beat.beats());
    }
  }

  @Override
  public void forget(Beat beat) {
    sql.update(
        "delete from " + Tables.INSTANCES + " where id = ? and beats = ?",
        beat.instance(),
        beat.beats());
  }

  @Override
  public Beat of(String instance) {
    return sql.query(
            "select coalesce(max(beats), 0) from " + Tables.INSTANCES + " where id = ?",
            (row, index) -> new Beat(instance, row.getLong(1)),
            instance)
        .get(0);
  }

  @Override
  public Map<Beat, Map<TimerId, Holder>> withClaims() {
    Map<Beat, Map<TimerId, Holder>> instances = new HashMap<>();
    String query =
        "select claimed_by, (select beats from "
            + Tables.INSTANCES
            + " where id = claimed_by), name, timer_key, claim_number, claimed_at from "
            + sql.dialect.timersByStatus()
            + " where status in ('running', 'moved', 'cancelled') and claimed_by is not null"
            + " union all select id, beats, null, null, null, null from "
            + Tables.INSTANCES;
    for (Row row : sql.query(query, (result, index) -> read(result))) {
      Map<TimerId, Holder> claims = instances.computeIfAbsent(row.beat(), first -> new HashMap<>());
      if (row.timer() != null) {
        claims.put(row.timer(), row.holder());
      }
    }
    return instances;
  }

  private Row read(ResultSet row) throws SQLException {
    String instance = row.getString(1);
    String name = row.getString(3);
    return new Row(
        new Beat(instance, row.getLong(2)),
        name == null ? null : new TimerId(name, sql.dialect.readKey(row, 4)),
        new Holder(instance, row.getLong(5), sql.dialect.readTimeOrNull(row, 6)));
  }
}

package io.timewheel.spring.durable.internal.jdbc.store;

import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.model.FigureRows;
import io.timewheel.spring.durable.internal.model.HeartbeatRows;
import io.timewheel.spring.durable.internal.model.NameRows;
import io.timewheel.spring.durable.internal.model.ReceiptRows;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.RunRows;
import io.timewheel.spring.durable.internal.model.TimerRows;
import java.time.Instant;

/** All tables on one connection. */
record SqlRows(Sql sql, SqlClaimRows claims) implements Rows {
  SqlRows(Sql sql) {
    this(sql, new SqlClaimRows(sql, /* canLockChangedRows= */ true));
  }

  @Override
  public TimerRows timers() {
    return new SqlTimerRows(sql);
  }

  @Override
  public HeartbeatRows heartbeats() {
    return new SqlHeartbeatRows(sql);
  }

  @Override
  public NameRows names() {
    return new SqlNameRows(sql);
  }

  @Override
  public RunRows runs() {
    return new SqlRunRows(sql);
  }

  @Override
  public ReceiptRows receipts() {
    return new SqlReceiptRows(sql);
  }

  @Override
  public FigureRows figures() {
    return new SqlFigureRows(sql);
  }

  @Override
  public Instant databaseTime() {
    return sql.query(
            "select " + sql.dialect.currentTime(), (row, index) -> sql.dialect.readTime(row, 1))
        .get(0);
  }
}

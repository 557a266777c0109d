package io.timewheel.spring.durable.internal.jdbc.store;

import io.timewheel.spring.durable.internal.jdbc.dialect.Clause;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.Tables;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.ReceiptRows;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.time.Instant;

/** The table of receipts. A row that is not {@code committed} only takes a receipt's place. */
record SqlReceiptRows(Sql sql) implements ReceiptRows {
  private static final String BY_CLAIM = Tables.BY_ID + " and claimed_by = ? and claim_number = ?";

  @Override
  public boolean add(TimerId id, Holder holder, Instant now) {
    return insert(id, holder, /* committed= */ true, now);
  }

  @Override
  public boolean delete(TimerId id, Holder holder) {
    return sql.update(
            "delete from " + Tables.RECEIPTS + BY_CLAIM + " and committed",
            id,
            holder.instance(),
            holder.number())
        > 0;
  }

  @Override
  public boolean takeOrForbid(TimerId id, Holder holder, Instant now) {
    return !insert(id, holder, /* committed= */ false, now) && delete(id, holder);
  }

  @Override
  public boolean isUndecided(TimerId id, Holder holder) {
    return sql.dialect.isLockedWithNoLimit(
        sql,
        Clause.of(
            "select committed from " + Tables.RECEIPTS + BY_CLAIM,
            id,
            holder.instance(),
            holder.number()));
  }

  @Override
  public void deleteBefore(Instant time) {
    sql.update("delete from " + Tables.RECEIPTS + " where not committed and written_at < ?", time);
  }

  private boolean insert(TimerId id, Holder holder, boolean committed, Instant now) {
    return sql.dialect.insertUnlessTaken(
        sql,
        "insert into "
            + Tables.RECEIPTS
            + " (timer_key, name, claimed_by, claim_number, committed, written_at) values (?, ?, ?, ?, ?, ?)",
        id,
        holder.instance(),
        holder.number(),
        committed,
        now);
  }
}

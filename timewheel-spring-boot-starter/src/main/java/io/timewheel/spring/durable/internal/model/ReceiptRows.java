package io.timewheel.spring.durable.internal.model;

import java.time.Instant;

/**
 * Decides between a handler's commit and the take-over of its timer, without the timer's row.
 *
 * <p>A handler's transaction must not wait for that row: whoever has locked it may be waiting for a
 * row of the handler's. It adds a receipt instead. Whoever ends the claim later tries to add a row
 * with the same key, and the first of the two wins.
 */
public interface ReceiptRows {
  /**
   * Adds a receipt. Returns false if it has been forbidden: the transaction must then roll back.
   */
  boolean add(TimerId id, Holder holder, Instant now);

  /** Deletes a receipt, and returns whether there was one. */
  boolean delete(TimerId id, Holder holder);

  /** Takes the receipt of a claim and returns true, or else keeps one from ever being added. */
  boolean takeOrForbid(TimerId id, Holder holder, Instant now);

  /**
   * Whether a receipt has been added by a transaction that may never end, so that {@link
   * #takeOrForbid} would wait in vain. Must be called outside a transaction.
   */
  boolean isUndecided(TimerId id, Holder holder);

  /** Deletes what has forbidden receipts since before a time. */
  void deleteBefore(Instant time);
}

package io.timewheel.spring.durable.internal.model;

import io.timewheel.spring.durable.DurableRun;
import org.jspecify.annotations.Nullable;

/**
 * All that is to be stored about the end of a claim.
 *
 * @param run for the history, if that is to have it
 * @param outcomeByReceipt the outcome that counts instead if the handler's transaction has
 *     committed a {@linkplain ReceiptRows receipt}. Null if it cannot have
 */
public record Ending(
    Holder holder, Outcome outcome, @Nullable DurableRun run, @Nullable Outcome outcomeByReceipt) {

  /** With nothing for the history, and no receipt. */
  public static Ending of(Holder holder, Outcome outcome) {
    return new Ending(holder, outcome, null, null);
  }
}

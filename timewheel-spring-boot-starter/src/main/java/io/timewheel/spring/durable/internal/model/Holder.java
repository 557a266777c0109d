package io.timewheel.spring.durable.internal.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Who has claimed a timer. Whatever ends a run names the instance and the number, so it cannot end
 * a later claim.
 *
 * @param number rises with each claim that the instance makes
 * @param since null for a claim from before stored format 3
 * @param address where the claim left the timer's row, if the database has told. It is only a hint
 */
public record Holder(
    String instance, long number, @Nullable Instant since, @Nullable String address) {
  /** With no address. */
  public Holder(String instance, long number, @Nullable Instant since) {
    this(instance, number, since, null);
  }

  /** The same claim, on the row at an address. */
  public Holder at(@Nullable String row) {
    return new Holder(instance, number, since, row);
  }

  /** Whether the other is the same claim. */
  public boolean isSameAs(@Nullable Holder other) {
    return other != null && number == other.number && instance.equals(other.instance);
  }
}

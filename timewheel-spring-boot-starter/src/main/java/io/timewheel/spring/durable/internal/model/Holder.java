package io.timewheel.spring.durable.internal.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Who has claimed a timer. Whatever ends a run names the instance and the number, so it cannot end
 * a later claim.
 *
 * @param number rises with each claim that the instance makes
 * @param since null for a claim from before stored format 3
 */
public record Holder(String instance, long number, @Nullable Instant since) {
  /** Whether the other is the same claim. */
  public boolean isSameAs(@Nullable Holder other) {
    return other != null && number == other.number && instance.equals(other.instance);
  }
}

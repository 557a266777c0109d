package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.ModelHeap.MAX;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.internal.wheel.Wheel;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class StripeCreditTest {
  private final ModelHeap heap = new ModelHeap();
  private final Stripe[] stripes = new Stripe[2];
  private final PendingLimit limit = new PendingLimit(PendingLimit.BY_HEAP, stripes, heap);

  StripeCreditTest() {
    var shared = new Stripe.Shared(null, null, limit, new Congestion(), null, null, null, null);
    Arrays.setAll(stripes, i -> new Stripe(shared, i, new Wheel(0, 1_000_000, 1, 2)));
  }

  @Test
  void aStripeKeepsItsCreditUntilAnotherHasATaskToWeigh() {
    assertThat(stripes[0].drawCredit(0, null, null, false)).isTrue();
    assertThat(stripes[1].drawCredit(0, null, null, false)).isTrue();
    assertThat(stripes[0].takeCreditLocked(0)).isTrue();

    heap.allocate(MAX / 100 * 60, 0);
    limit.callers.arrive();
    assertThat(stripes[1].drawCredit(0, new byte[1 << 20], null, false)).isTrue();

    assertThat(stripes[0].takeCreditLocked(0)).isFalse();
    assertThat(stripes[1].takeCreditLocked(0)).isTrue();
  }
}

package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.ModelHeap.MAX;
import static java.util.concurrent.TimeUnit.MINUTES;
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
    assertThat(draw(0, 0)).isTrue();
    assertThat(draw(1, 0)).isTrue();
    assertThat(stripes[0].takeCreditLocked(0)).isTrue();

    heap.allocate(MAX / 100 * 60, 0);
    limit.callers.arrive();
    assertThat(draw(1, 1 << 20)).isTrue();

    assertThat(stripes[0].takeCreditLocked(0)).isFalse();
    assertThat(stripes[1].takeCreditLocked(0)).isTrue();
  }

  @Test
  void creditLapsesThoughEachTimerOnlyReplacesACancelledOne() {
    Stripe stripe = stripes[0];
    assertThat(draw(0, 0)).isTrue();
    long later = MINUTES.toNanos(1);

    int taken = 0;
    for (; taken < 100 && stripe.takeCreditLocked(later); taken++) {
      Entry entry = new Timer(stripe, 0);
      stripe.wheel.file(entry, 2 * later);
      stripe.cancelLocked(entry);
    }

    assertThat(taken).isEqualTo(4);
  }

  @Test
  void whileOneCallerRenewsItOthersMayAddAFewButNoMore() {
    Stripe stripe = stripes[0];
    assertThat(draw(0, 0)).isTrue();
    long later = MINUTES.toNanos(1);

    assertThat(takeAll(stripe, later)).as("before the first caller is sent to draw").isEqualTo(4);
    assertThat(takeAll(stripe, later)).isEqualTo(4);
    assertThat(takeAll(stripe, 2 * later)).isZero();
  }

  @Test
  void norDoesACallerQueueBehindOneOfAnotherStripe() {
    assertThat(draw(0, 0)).isTrue();
    limit.callers.arrive();

    assertThat(takeAll(stripes[0], MINUTES.toNanos(1))).isEqualTo(4 + 4);
  }

  private static int takeAll(Stripe stripe, long nowNanos) {
    int taken = 0;
    while (stripe.takeCreditLocked(nowNanos)) {
      taken++;
    }
    return taken;
  }

  private boolean draw(int stripe, int taskBytes) {
    return stripes[stripe].drawCredit(0, new Timer(stripes[stripe], taskBytes), null, false);
  }

  private static final class Timer extends Entry {
    Timer(Stripe stripe, int taskBytes) {
      super(stripe, new byte[taskBytes], 0);
    }

    @Override
    public String name() {
      return "timer";
    }

    @Override
    public Runnable takeTask() {
      throw new UnsupportedOperationException();
    }
  }
}

package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.KeyEntry.Condition.ALWAYS;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.internal.wheel.Wheel;
import org.junit.jupiter.api.Test;

class EntryWatchTest {
  private static final long TICK = 1_000_000;

  private final Key key = new Key(stripe());
  private final Object value = new Object();
  private final EntryWatch watch = new EntryWatch(key, value);

  @Test
  void aValueCountsFromBeforeItIsSetUntilTheKeyIsRemoved() {
    assertThat(watch.getAsBoolean()).isTrue();
    set(value);
    assertThat(watch.getAsBoolean()).isTrue();
    key.remove();
    assertThat(watch.getAsBoolean()).isFalse();
  }

  @Test
  void orGetsAnotherValue() {
    set(value);
    set(null);
    assertThat(watch.getAsBoolean()).as("only postponed").isTrue();
    set(new Object());
    assertThat(watch.getAsBoolean()).isFalse();
  }

  private void set(Object newValue) {
    assertThat(key.drawCredit(newValue, 0, false)).isTrue();
    key.touch(ALWAYS, newValue, 1000 * TICK, 0);
  }

  private static Stripe stripe() {
    var stripes = new Stripe[1];
    var shared =
        new Stripe.Shared(
            new EngineClock(() -> 0, TICK),
            new Lifecycle(),
            new PendingLimit(100, stripes, new ModelHeap()),
            new Congestion(),
            new Unheard(),
            new Bounds(1),
            new Bounds(1),
            new Bounds(1));
    stripes[0] = new Stripe(shared, 0, new Wheel(0, TICK, 1, 2));
    return stripes[0];
  }

  private static final class Unheard implements Wakeups {
    @Override
    public void filed(long deadlineNanos) {}

    @Override
    public void due(long nowNanos) {}

    @Override
    public void cascadeFrom(long nanos) {}

    @Override
    public void departed() {}
  }

  private static final class Key extends KeyEntry<String, Object> {
    Key(Stripe stripe) {
      super(stripe, "key");
    }

    @Override
    public String name() {
      return "key";
    }

    @Override
    protected void forget(String key) {}

    @Override
    protected void expired(String key, Object value) {}
  }
}

package io.timewheel.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JvmHeapTest {
  @ParameterizedTest
  @ValueSource(longs = {40, 64})
  void aHeapThatIsResizedWhileItIsReadHoldsWhatItHeld(long newTotal) {
    var total = new AtomicLong(48);
    LongSupplier free =
        () -> {
          total.set(newTotal);
          return newTotal - 37;
        };
    assertThat(JvmHeap.usedOf(total::get, free)).isEqualTo(37);
  }
}

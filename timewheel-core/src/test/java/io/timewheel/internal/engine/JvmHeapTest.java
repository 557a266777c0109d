package io.timewheel.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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

  @ParameterizedTest
  @CsvSource({
    "17, -XX:+UseZGC, -XX:+ExitOnOutOfMemoryError, false",
    "17, -XX:+UseZGC, -XX:+HeapDumpOnOutOfMemoryError, false",
    "19, -XX:+UseZGC, -XX:OnOutOfMemoryError=kill -9 %p, false",
    "17, -XX:+UseZGC, -XX:-ExitOnOutOfMemoryError, true",
    "17, -XX:+UseG1GC, -XX:+ExitOnOutOfMemoryError, true",
    "20, -XX:+UseZGC, -XX:+ExitOnOutOfMemoryError, true"
  })
  void noPaddingIsHeldWhereAFaultOfTheCollectorCouldEndTheJvm(
      int javaVersion, String collector, String option, boolean mayPad) {
    assertThat(JvmHeap.mayPad(javaVersion, List.of(collector, option))).isEqualTo(mayPad);
  }
}

package io.timewheel.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.util.Collection;
import org.junit.jupiter.api.Test;

class SoftPaddingTest {
  private static final long LIVE = 50 << 20;
  private static final long ROOM = 1 << 20;

  private final SoftPadding padding = new SoftPadding(64 << 20, this::usedBytes);
  private Collection<?> chunks;

  @Test
  void paddingThatIsClearedJustBeforeTheHeapIsReadStillCountsInWhatItHeld() throws Exception {
    Field field = SoftPadding.class.getDeclaredField("chunks");
    field.setAccessible(true);
    chunks = (Collection<?>) field.get(padding);

    assertThat(padding.resize(4 * ROOM)).isEqualTo(LIVE + ROOM / 2);
    assertThat(padding.heldBytes()).isZero();
  }

  private long usedBytes() {
    if (padding.heldBytes() >= ROOM) {
      chunks.forEach(chunk -> ((Reference<?>) chunk).clear());
    }
    return LIVE + padding.heldBytes();
  }
}

package io.timewheel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TimingWheelTest {
  private final TimingWheel<String> wheel = new TimingWheel<>();
  private final List<String> seen = new ArrayList<>();

  @Test
  void followsOneTimerDownTheLevels() {
    wheel.schedule("order", 30_000);
    assertThat(wheel.count(2, 1)).isOne();
    assertThat(wheel.nextTick()).isEqualTo(16_384);

    wheel.advance(16_384, seen::add);
    assertThat(wheel.count(1, 53)).isOne();
    assertThat(wheel.nextTick()).isEqualTo(29_952);

    wheel.advance(29_999, seen::add);
    assertThat(wheel.count(0, 48)).isOne();
    assertThat(seen).isEmpty();

    assertThat(wheel.advance(30_000, seen::add)).isOne();
    assertThat(seen).containsExactly("order");
    assertThat(wheel.size()).isZero();
    assertThat(wheel.nextTick()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void aHandlerMayCancelMoveAndAdd() {
    wheel.schedule("first", 5);
    var cancelled = wheel.schedule("cancelled", 5);
    var moved = wheel.schedule("moved", 5);
    wheel.advance(
        10,
        value -> {
          seen.add(value + "@" + wheel.currentTick());
          if (value.equals("first")) {
            assertThat(cancelled.cancel()).isTrue();
            assertThat(moved.reschedule(9)).isTrue();
            wheel.schedule("past", -3);
          }
        });
    assertThat(seen).containsExactly("first@5", "past@5", "moved@9");
    assertThat(moved.cancel()).isFalse();
    assertThat(cancelled.reschedule(20)).isFalse();
  }

  @Test
  void aThrowingHandlerOrALimitLosesNothing() {
    List.of("a", "b", "c").forEach(value -> wheel.schedule(value, 1));
    assertThatThrownBy(() -> wheel.advance(9, value -> Integer.parseInt(value)))
        .isInstanceOf(NumberFormatException.class);
    assertThat(wheel.advance(9, 1, seen::add)).isOne();
    assertThat(wheel.nextTick()).isOne();
    wheel.advance(9, seen::add);
    assertThat(seen).containsExactly("b", "c");
  }

  @Test
  void reachesTheLastTick() {
    wheel.schedule("last", Long.MAX_VALUE);
    wheel.advance(Long.MAX_VALUE - 1, seen::add);
    assertThat(seen).isEmpty();
    wheel.advance(Long.MAX_VALUE, seen::add);
    assertThat(seen).containsExactly("last");
  }

  @Test
  void refusesANegativeStart() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new TimingWheel<>(-7))
        .withMessageContaining("-7");
  }
}

package io.timewheel.spring.internal.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ScheduledMethodsTest {
  @Test
  void aClassOrFieldOfSpringsThatIsGoneIsNoError() {
    assertThat(
            ScheduledMethods.fieldOf(
                "org.springframework.scheduling.config.Renamed", Runnable.class))
        .isNull();
    assertThat(ScheduledMethods.fieldOf(Object.class.getName(), Runnable.class)).isNull();
  }
}

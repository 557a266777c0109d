package io.timewheel.spring.internal.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ScheduledMethodsTest {
  @Test
  void aClassOrFieldOfSpringsThatIsGoneIsNoError() {
    assertThat(
            ScheduledMethods.fieldOf(
                "org.springframework.scheduling.config.Renamed", null, Runnable.class))
        .isNull();
    assertThat(ScheduledMethods.fieldOf(Object.class.getName(), null, Runnable.class)).isNull();
  }
}

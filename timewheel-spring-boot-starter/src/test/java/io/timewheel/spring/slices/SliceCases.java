package io.timewheel.spring.slices;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.ManualTime;
import io.timewheel.spring.durable.DurableHandler;
import io.timewheel.spring.durable.DurableTimers;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.TestPropertySource;

/** What every kind of test slice must give. Their annotations differ between Boot 3.5 and 4. */
@DirtiesContext
@TestPropertySource(properties = "spring.jackson.property-naming-strategy=SNAKE_CASE")
abstract class SliceCases {
  record Order(String firstName) {}

  @SpringBootConfiguration
  @EnableAutoConfiguration
  static class Shop {
    final List<String> events = new CopyOnWriteArrayList<>();

    @Bean
    Clock clock(TaskScheduler scheduler) {
      return scheduler.getClock();
    }

    @DurableHandler("expiry")
    void expire(String key, Map<String, String> order) {
      events.add(key + " " + order);
    }
  }

  @Autowired Shop shop;
  @Autowired DurableTimers timers;
  @Autowired Clock clock;
  @Autowired ManualTime time;

  @Test
  void aTimerSetByTheSharedClockFollowsManualTime() {
    timers.schedule("expiry", "7", clock.instant().plus(Duration.ofMinutes(15)), new Order("Ann"));
    time.advance(Duration.ofMinutes(14));
    assertThat(shop.events).isEmpty();
    time.advance(Duration.ofMinutes(1));
    assertThat(shop.events).containsExactly("7 {first_name=Ann}");
  }
}

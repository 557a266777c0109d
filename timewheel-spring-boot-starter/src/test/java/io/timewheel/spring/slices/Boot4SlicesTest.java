package io.timewheel.spring.slices;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.test.AutoConfigureTimeWheel;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.boot.jdbc.test.autoconfigure.JdbcTest;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.ContextConfiguration;

class Boot4SlicesTest {
  @Nested
  @DataJpaTest
  @EnableManualTime
  class Jpa extends SliceCases {}

  @Nested
  @JdbcTest
  @EnableManualTime
  class Jdbc extends SliceCases {}

  @Nested
  @WebMvcTest(
      properties = {
        "spring.main.web-application-type=servlet",
        "timewheel.durable.initialize-schema=never"
      })
  @EnableManualTime
  class Web extends SliceCases {}

  @Nested
  @JdbcTest
  @EnableManualTime
  @ContextConfiguration(classes = WithoutUse.Plain.class)
  @DirtiesContext
  class WithoutUse {
    @AutoConfigurationPackage
    static class Plain {}

    @Test
    void createsNoTable(@Autowired JdbcTemplate jdbc) {
      assertThat(jdbc.queryForList("show tables")).isEmpty();
    }
  }

  @Nested
  @JdbcTest
  @AutoConfigureTimeWheel
  @DirtiesContext
  class InRealTime {
    @Autowired DurableTimers timers;
    @Autowired TaskScheduler scheduler;

    @Test
    void hasTheBeans() {
      assertThat(scheduler).isInstanceOf(TimeWheelScheduler.class);
      timers.schedule("expiry", "7", Duration.ofHours(1));
      assertThat(timers.find("expiry", "7").orElseThrow().dueAt()).isAfter(Instant.now());
    }
  }
}

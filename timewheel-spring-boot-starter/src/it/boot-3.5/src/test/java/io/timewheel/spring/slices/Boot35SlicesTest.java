package io.timewheel.spring.slices;

import io.timewheel.spring.test.EnableManualTime;
import org.junit.jupiter.api.Nested;
import org.springframework.boot.test.autoconfigure.jdbc.JdbcTest;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;

class Boot35SlicesTest {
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
}

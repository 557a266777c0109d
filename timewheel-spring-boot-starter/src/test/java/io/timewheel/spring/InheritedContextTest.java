package io.timewheel.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;

class InheritedContextTest {
  @AfterEach
  void restore() {
    SecurityContextHolder.setStrategyName(SecurityContextHolder.MODE_THREADLOCAL);
  }

  @Test
  void aRequestThatCausesWorkersToStartLeavesThemNoLogin() throws Exception {
    SecurityContextHolder.setStrategyName(SecurityContextHolder.MODE_INHERITABLETHREADLOCAL);
    try (var app = Apps.start(Object.class, "spring.task.scheduling.pool.size=4")) {
      var scheduler = app.getBean(TimeWheelScheduler.class);
      var together = new java.util.concurrent.CyclicBarrier(4);
      Callable<Object> whoAmI =
          () -> {
            together.await();
            return SecurityContextHolder.getContext().getAuthentication();
          };
      SecurityContextHolder.getContext()
          .setAuthentication(new TestingAuthenticationToken("Ann", ""));
      for (Future<Object> login :
          Stream.generate(() -> scheduler.submit(whoAmI)).limit(4).toList()) {
        assertThat(login.get()).isNull();
      }
    }
  }
}

package io.timewheel.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.ManualTime;
import io.timewheel.spring.durable.DurableRun;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.jdbc.core.simple.JdbcClient;

/** Hours and days of the application's life, without waiting for them. */
@SpringBootTest(properties = "spring.datasource.url=jdbc:h2:mem:manual")
@EnableManualTime(start = "2027-03-01T12:00:00Z")
class ManualTimeTest {
  @Autowired ManualTime time;
  @Autowired SessionController sessions;
  @Autowired JdbcClient jdbc;
  @Autowired Orders orders;
  @Autowired CleanUpController cleanUp;

  @Test
  void aSessionEndsFiveMinutesAfterItsLastTouch() {
    UUID id = sessions.open().id();
    time.advance(Duration.ofMinutes(4));
    sessions.touch(id);
    time.advance(Duration.ofMinutes(4));
    assertThat(sessions.find(id).endsIn()).isEqualTo(Duration.ofMinutes(1));
    time.advance(Duration.ofMinutes(1));
    assertThatThrownBy(() -> sessions.touch(id)).hasMessageContaining("no session");
    assertThatThrownBy(() -> sessions.find(id)).hasMessageContaining("no session");
  }

  @Test
  void anUnpaidOrderExpiresAfterFifteenMinutes() {
    String unpaid = orders.place(Duration.ofMinutes(15)).id();
    String paid = orders.place(Duration.ofMinutes(15)).id();
    time.advance(Duration.ofMinutes(15).minusMillis(1));
    orders.pay(paid);
    assertThat(orders.find(unpaid)).contains(new Order(unpaid, Order.Status.OPEN));
    time.advance(Duration.ofMillis(1));
    assertThat(orders.find(unpaid)).contains(new Order(unpaid, Order.Status.EXPIRED));
    assertThat(orders.find(paid)).contains(new Order(paid, Order.Status.PAID));
  }

  @Test
  void theHistoryShowsARunOnRequestAndTheNextNights() {
    Instant requested = time.clock().instant();
    cleanUp.runNow();
    time.advance(Duration.ofDays(1));
    assertThat(cleanUp.latest().subList(0, 2))
        .allMatch(run -> run.outcome() == DurableRun.Outcome.SUCCEEDED)
        .last()
        .extracting(DurableRun::started)
        .isEqualTo(requested);
  }

  @Test
  void theNightlyJobDeletesOrdersAWeekAfterTheyExpired() {
    Instant sixDaysAgo = time.clock().instant().minus(Duration.ofDays(6));
    jdbc.sql("insert into orders values ('old', 'EXPIRED', ?)").param(sixDaysAgo).update();
    time.advance(Duration.ofDays(1));
    assertThat(orders.find("old")).isPresent();
    time.advance(Duration.ofDays(1));
    assertThat(orders.find("old")).isEmpty();
  }
}

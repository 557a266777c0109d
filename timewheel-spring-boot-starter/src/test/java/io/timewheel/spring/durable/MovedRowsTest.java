package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

/** On PostgreSQL, the end of a run looks for its row where the claim left it. */
class MovedRowsTest extends OnDatabases {
  private static final TestDatabase DATABASE = TestDatabase.POSTGRESQL;

  static class Held {
    final Map<String, CountDownLatch> goOn =
        Map.of("a", new CountDownLatch(1), "b", new CountDownLatch(1));

    @DurableHandler("job")
    void handle(String key) throws InterruptedException {
      goOn.get(key).await();
    }
  }

  @Test
  void aRowThatHasTakenThePlaceOfAnotherIsNotEndedForIt() {
    App setter = start(DATABASE, NoHandlers.class);
    setter.timers().schedule("job", "a", Instant.EPOCH);
    setter.timers().schedule("job", "b", Instant.EPOCH.plusSeconds(1));
    Held held = start(DATABASE, Held.class).bean(Held.class);
    JdbcTemplate jdbc = direct(DATABASE);
    eventually().until(() -> keys("status = 'running'").size() == 2);
    assertThat(keys("ctid = '(0,3)'")).containsExactly("a");

    setter.timers().schedule("other", "c", FAR);
    setter.timers().schedule("other", "d", FAR);
    jdbc.execute("create index backwards on timewheel_timers (timer_key desc)");
    jdbc.execute("cluster timewheel_timers using backwards");
    assertThat(keys("ctid = '(0,3)'")).containsExactly("b");
    held.goOn.get("a").countDown();

    eventually().untilAsserted(() -> assertThat(keys("name = 'job'")).containsExactly("b"));
    held.goOn.get("b").countDown();
    setter.awaitCounts(2, 0, 0);
  }

  /** A row's place names one row in each partition. */
  @Test
  void aPartitionedTableIsRefused() {
    start(DATABASE, NoHandlers.class).close();
    direct(DATABASE)
        .execute(
            "alter table timewheel_timers rename to plain; create table timewheel_timers (like plain including all) partition by hash (timer_key)");
    assertThatThrownBy(
            () -> start(DATABASE, Held.class, "timewheel.durable.initialize-schema=never"))
        .hasStackTraceContaining("timewheel_timers must not be partitioned");
  }

  private List<String> keys(String condition) {
    return direct(DATABASE)
        .queryForList("select timer_key from timewheel_timers where " + condition, String.class);
  }
}

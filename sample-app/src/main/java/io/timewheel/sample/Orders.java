package io.timewheel.sample;

import io.timewheel.spring.durable.DurableHandler;
import io.timewheel.spring.durable.DurableTimers;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Keeps each order and its expiry in one transaction, so that both survive a crash. */
@Service
@Transactional
class Orders {
  private static final String EXPIRY = "order-expiry";

  private final JdbcClient jdbc;
  private final DurableTimers timers;
  private final Clock clock;

  Orders(JdbcClient jdbc, DurableTimers timers, Clock clock) {
    this.jdbc = jdbc;
    this.timers = timers;
    this.clock = clock;
  }

  Order place(Duration expiresIn) {
    Order order = new Order(UUID.randomUUID().toString(), Order.Status.OPEN);
    Instant expiresAt = clock.instant().plus(expiresIn);
    jdbc.sql("insert into orders values (?, 'OPEN', ?)").params(order.id(), expiresAt).update();
    timers.schedule(EXPIRY, order.id(), expiresAt);
    return order;
  }

  /** An order past its time cannot be paid, even if its expiry has yet to be handled. */
  Optional<Order> pay(String id) {
    int settled =
        jdbc.sql(
                "update orders set status = case when expires_at > ? then 'PAID' else 'EXPIRED' end where id = ? and status = 'OPEN'")
            .params(clock.instant(), id)
            .update();
    if (settled > 0) {
      timers.cancel(EXPIRY, id);
    }
    return find(id);
  }

  /** Its timer is completed in the same commit, so this takes effect exactly once. */
  @DurableHandler(EXPIRY)
  void expire(String id) {
    jdbc.sql("update orders set status = 'EXPIRED' where id = ? and status = 'OPEN'")
        .param(id)
        .update();
  }

  Optional<Order> find(String id) {
    return jdbc.sql("select status from orders where id = ?")
        .param(id)
        .query((row, index) -> new Order(id, Order.Status.valueOf(row.getString(1))))
        .optional();
  }

  long countOpen() {
    return jdbc.sql("select count(*) from orders where status = 'OPEN'").query(Long.class).single();
  }

  int deleteExpiredBefore(Instant time) {
    return jdbc.sql("delete from orders where status = 'EXPIRED' and expires_at < ?")
        .param(time)
        .update();
  }
}

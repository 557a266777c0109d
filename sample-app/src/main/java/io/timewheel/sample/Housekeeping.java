package io.timewheel.sample;

import io.timewheel.spring.durable.DurableScheduled;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** A report that every instance makes, and a clean-up that one of them does for all. */
@Component
class Housekeeping {
  static final String CLEAN_UP = "clean-up";

  private static final Logger log = LoggerFactory.getLogger(Housekeeping.class);

  private final Orders orders;
  private final Clock clock;

  Housekeeping(Orders orders, Clock clock) {
    this.orders = orders;
    this.clock = clock;
  }

  @Scheduled(fixedRateString = "1m")
  void reportOpenOrders() {
    log.info("{} orders are open", orders.countOpen());
  }

  @DurableScheduled(name = CLEAN_UP, cron = "0 0 3 * * *")
  void deleteOldOrders() {
    Instant weekAgo = clock.instant().minus(Duration.ofDays(7));
    log.info("Deleted {} expired orders", orders.deleteExpiredBefore(weekAgo));
  }
}

package io.timewheel.sample;

import java.time.Duration;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Ordinary {@code @Scheduled} methods, which the starter puts on the wheel. */
@Component
class Housekeeping {
  private static final Logger log = LoggerFactory.getLogger(Housekeeping.class);

  private final Orders orders;
  private final TaskScheduler scheduler;

  Housekeeping(Orders orders, TaskScheduler scheduler) {
    this.orders = orders;
    this.scheduler = scheduler;
  }

  @Scheduled(fixedRateString = "1m")
  void reportOpenOrders() {
    log.info("{} orders are open", orders.countOpen());
  }

  @Scheduled(cron = "0 0 3 * * *")
  void deleteOldOrders() {
    Instant weekAgo = scheduler.getClock().instant().minus(Duration.ofDays(7));
    log.info("Deleted {} expired orders", orders.deleteExpiredBefore(weekAgo));
  }
}

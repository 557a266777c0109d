package com.example;

import static java.util.concurrent.TimeUnit.HOURS;

import io.timewheel.KeyedTimers;
import io.timewheel.ManualTime;
import io.timewheel.spring.JobOptions;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.durable.DurableHandler;
import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.test.EnableManualTime;
import java.net.ConnectException;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.web.client.ResourceAccessException;

/** A small application on a bad morning: one job fails, and another hangs on the only worker. */
@EnableScheduling
@EnableManualTime(start = "2027-03-01T08:00:00Z")
public class Shop {
  private final ManualTime time;
  private final TimeWheelScheduler scheduler;
  private final CompletableFuture<Void> supplierHangs = new CompletableFuture<>();
  private final CompletableFuture<Void> supplierAnswers = new CompletableFuture<>();

  private final Random payments = new Random(2);
  private int settlements;

  Shop(ManualTime time, TimeWheelScheduler scheduler) {
    this.time = time;
    this.scheduler = scheduler;
    scheduler.setErrorHandler(failure -> {});
  }

  /** Lives through the morning on another thread, until the stock has been stuck for minutes. */
  public CompletableFuture<Void> haveABadMorning(DurableTimers timers) {
    Instant nextMonth = time.clock().instant().plus(Duration.ofDays(30));
    for (int trial = 0; trial < 128; trial++) {
      timers.schedule("trial-ends", "trial-" + trial, nextMonth, null);
    }
    scheduler.findJob("com.example.Shop.sendNewsletter").orElseThrow().pause();
    KeyedTimers<Integer> carts = scheduler.keyed("carts", cart -> {});
    Random random = new Random(1);
    for (int cart = 0; cart < 2000; cart++) {
      double seconds = 7200 + Math.exp(4 + 9 * random.nextDouble());
      carts.schedule(cart, Duration.ofMillis((long) (seconds * 1000)));
    }
    CompletableFuture<Void> morning =
        CompletableFuture.runAsync(
            () -> time.advance(Duration.ofMinutes(121)), task -> new Thread(task).start());
    supplierHangs.join();
    scheduler.execute(() -> {});
    time.stall(Duration.ofSeconds(200));
    return morning;
  }

  public void letTheSupplierAnswer() {
    supplierAnswers.complete(null);
  }

  @DurableHandler("trial-ends")
  void endTrial(String key) {}

  @DurableScheduled(name = "settle-payments", cron = "0 7/6 * * * *", zone = "UTC")
  void settlePayments() {
    time.stall(Duration.ofMillis(400 + payments.nextInt(900)));
    if (++settlements == 16) {
      throw new ResourceAccessException("The bank is slow");
    }
  }

  @Scheduled(fixedRateString = "15m")
  void syncStock() {
    time.stall(Duration.ofMillis(2300));
    if (time.nanoTime() > HOURS.toNanos(2)) {
      supplierHangs.complete(null);
      supplierAnswers.join();
    }
  }

  @Scheduled(cron = "0 5/30 * * * *")
  @JobOptions(timeout = "30s")
  void fetchRates() {
    time.stall(Duration.ofMillis(140));
    if (time.nanoTime() > HOURS.toNanos(1)) {
      throw new ResourceAccessException("The bank is down", new ConnectException());
    }
  }

  @Scheduled(fixedDelayString = "1m")
  void sendMail() {
    time.stall(Duration.ofMillis(35));
  }

  @Scheduled(cron = "0 10 * * * *")
  void rebuildIndex() {
    time.stall(Duration.ofSeconds(8));
  }

  @Scheduled(cron = "0 0 9 * * MON")
  void sendNewsletter() {}

  @Scheduled(cron = "0 0 3 * * *")
  @JobOptions(jitter = "10m")
  void deleteOldOrders() {}
}

package io.timewheel.bench;

import io.timewheel.ManualTime;
import io.timewheel.spring.TimeWheelScheduler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;

/** One long advance of manual time over ten typical jobs, in a cold JVM as in a test. */
final class ManualYear {
  private ManualYear() {}

  static void measure(int days) {
    ManualTime time = new ManualTime();
    TimeWheelScheduler scheduler = new TimeWheelScheduler();
    scheduler.setManualTime(time);
    scheduler.initialize();
    List<Trigger> triggers =
        List.of(
            rate(Duration.ofSeconds(30)),
            rate(Duration.ofMinutes(1)),
            rate(Duration.ofMinutes(5)),
            new PeriodicTrigger(Duration.ofMinutes(1)),
            new PeriodicTrigger(Duration.ofMinutes(10)),
            new PeriodicTrigger(Duration.ofHours(1)),
            new CronTrigger("0 */15 * * * *"),
            new CronTrigger("0 0 * * * *"),
            new CronTrigger("0 0 3 * * *"),
            new CronTrigger("0 0 8 * * MON"));
    LongAdder runs = new LongAdder();
    for (int i = 0; i < triggers.size(); i++) {
      scheduler.job("job-" + i, runs::increment, triggers.get(i));
    }
    long startNanos = System.nanoTime();
    time.advance(Duration.ofDays(days));
    double tookNanos = (double) (System.nanoTime() - startNanos);
    Scenario.figure("time, ms", tookNanos / 1e6);
    Scenario.figure("runs", runs.doubleValue());
    Scenario.figure("time per run, ns", tookNanos / runs.doubleValue());
  }

  private static Trigger rate(Duration period) {
    PeriodicTrigger trigger = new PeriodicTrigger(period);
    trigger.setFixedRate(true);
    return trigger;
  }
}

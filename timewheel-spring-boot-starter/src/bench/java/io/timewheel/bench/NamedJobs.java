package io.timewheel.bench;

import static io.timewheel.bench.Subject.Task.NOTHING;

import io.timewheel.spring.TimeWheelScheduler;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;

/**
 * Daily cron jobs that are managed by name at run time, beside the map of futures that people write
 * by hand. The map keeps no status, so it does less.
 */
@State(Scope.Thread)
public class NamedJobs {
  private static final int MINUTES_A_DAY = 24 * 60;

  @Param("TimeWheelScheduler")
  public String subject;

  @Param("100000")
  public int pending;

  private final SplittableRandom random = new SplittableRandom(1);
  private final Map<String, Future<?>> futures = new ConcurrentHashMap<>();
  private ThreadPoolTaskScheduler scheduler;
  private List<CronTrigger> triggers;
  private List<String> names;

  @Setup
  public void open() {
    scheduler = Subject.scheduler(subject.contains("Spring") ? "Spring" : subject);
    triggers =
        IntStream.range(0, MINUTES_A_DAY)
            .mapToObj(minute -> new CronTrigger("0 " + minute % 60 + " " + minute / 60 + " * * *"))
            .toList();
    names = IntStream.range(0, pending).mapToObj(i -> "report-" + i).toList();
    for (String name : names) {
      if (scheduler instanceof TimeWheelScheduler wheel) {
        wheel.job(name, NOTHING, anyTrigger());
      } else {
        futures.put(name, scheduler.schedule(NOTHING, anyTrigger()));
      }
    }
    System.gc();
  }

  @TearDown
  public void close() {
    scheduler.shutdown();
  }

  @Benchmark
  public void addAndCancel() {
    if (scheduler instanceof TimeWheelScheduler wheel) {
      wheel.job("new", NOTHING, anyTrigger()).cancel();
    } else {
      futures.put("new", scheduler.schedule(NOTHING, anyTrigger()));
      futures.remove("new").cancel(false);
    }
  }

  @Benchmark
  public void reschedule() {
    String name = names.get(random.nextInt(pending));
    if (scheduler instanceof TimeWheelScheduler wheel) {
      wheel.findJob(name).orElseThrow().reschedule(anyTrigger());
    } else {
      futures.put(name, scheduler.schedule(NOTHING, anyTrigger())).cancel(false);
    }
  }

  @Benchmark
  public List<?> getJobs() {
    return scheduler instanceof TimeWheelScheduler wheel
        ? wheel.getJobs()
        : List.copyOf(futures.values());
  }

  private Trigger anyTrigger() {
    return triggers.get(random.nextInt(MINUTES_A_DAY));
  }
}

package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.timewheel.KeyedTimers;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;

/** What the scheduler does when memory is short. Each case is a program in a JVM of its own. */
class SmallHeapTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"1", "4", "thread per task"})
  void everythingGoesOnAfterTheHeapHasBeenFull(String workers) throws Exception {
    assertThat(run("-Xmx32m -XX:+UseSerialGC", PassingShortage.class, workers))
        .contains("recovered");
  }

  @Test
  void aMillionTimersForOneInstantFireInAHeapThatIsNearlyFull() throws Exception {
    assertThat(run("-Xmx96m -XX:+UseG1GC -XX:+ExitOnOutOfMemoryError", OneInstant.class))
        .contains("all fired");
  }

  @Test
  void theDefaultLimitRefusesInTimeAndLaterThanSpringRunsOutOfMemory() throws Exception {
    String options = "-Xmx96m -XX:+UseSerialGC";
    String ours = run(options + " -XX:+ExitOnOutOfMemoryError", Flood.class, "wheel");
    assertThat(ours).contains("TaskRejectedException", "timewheel.max-pending");
    assertThat(figure(ours, "accepted")).isEqualTo(figure(ours, "heap") / 100);
    String springs = run(options, Flood.class, "spring");
    assertThat(springs).contains("OutOfMemoryError");
    assertThat(figure(ours, "accepted")).isGreaterThan(figure(springs, "accepted"));
  }

  @Test
  void cancelledTasksBehindABlockedWorkerHoldNoMemory() throws Exception {
    assertThat(figure(run("-Xmx128m -XX:+UseSerialGC", Survivors.class), "bytes each"))
        .isBetween(48L, 100L);
  }

  /**
   * Fills the heap to the last byte, several times, while series, jobs, timers and keys come due.
   */
  static class PassingShortage {
    private static Object[] hoard;

    public static void main(String[] args) throws Exception {
      TimeWheelScheduler scheduler = new TimeWheelScheduler();
      scheduler.setDaemon(true);
      scheduler.setThreadPerTask(args[0].equals("thread per task"));
      scheduler.setPoolSize(args[0].equals("1") ? 1 : 4);
      scheduler.initialize();
      var runs = new AtomicIntegerArray(6);
      Duration period = Duration.ofMillis(5);
      scheduler.scheduleAtFixedRate(() -> runs.incrementAndGet(0), period);
      scheduler.scheduleWithFixedDelay(() -> runs.addAndGet(1, new String[1].length), period);
      scheduler.schedule(() -> runs.incrementAndGet(2), new PeriodicTrigger(period));
      scheduler.schedule(() -> runs.incrementAndGet(3), new CronTrigger("* * * * * *"));
      scheduler.job(
          "delay", () -> runs.addAndGet(4, new String[1].length), new PeriodicTrigger(period));
      scheduler.job(
          "trigger", () -> runs.incrementAndGet(5), context -> Instant.now().plus(period));
      var expired = new AtomicInteger();
      KeyedTimers<Integer> keys = scheduler.keyed("keys", key -> expired.incrementAndGet());
      List<Future<?>> futures = new ArrayList<>();
      for (int i = 0; i < 2000; i++) {
        futures.add(scheduler.schedule(() -> {}, Instant.now().plusMillis(200 + i)));
        keys.schedule(i, Duration.ofMillis(200 + i));
      }
      await().until(() -> expired.get() > 0);

      for (int round = 0; round < 3; round++) {
        fillForHalfASecond();
      }

      int[] before = IntStream.range(0, runs.length()).map(runs::get).toArray();
      await()
          .until(
              () -> IntStream.range(0, runs.length()).allMatch(i -> runs.get(i) > before[i] + 1));
      await().until(() -> futures.stream().allMatch(Future::isDone) && expired.get() == 2000);
      scheduler.schedule(() -> {}, Instant.now().plusMillis(1)).get();
      scheduler.getScheduledExecutor().close();
      System.out.println("recovered");
    }

    private static void fillForHalfASecond() {
      long start = System.nanoTime();
      long end = start + SECONDS.toNanos(30);
      for (int size = 4096; System.nanoTime() - end < 0; ) {
        try {
          Object[] link = new Object[size];
          link[0] = hoard;
          hoard = link;
        } catch (OutOfMemoryError full) {
          if (size == 16) {
            end = System.nanoTime() + 500_000_000;
          }
          size = size > 1 ? size / 16 : 1;
        }
      }
      hoard = null;
    }
  }

  static class OneInstant {
    public static void main(String[] args) throws Exception {
      ThreadPoolTaskScheduler scheduler = scheduler("wheel");
      var done = new CountDownLatch(1_000_000);
      Runnable task = done::countDown;
      scheduler.stop();
      Instant instant = Instant.now().plusSeconds(3);
      for (int i = 0; i < 1_000_000; i++) {
        scheduler.schedule(task, instant);
      }
      List<byte[]> cache = fillTo(0.8);
      scheduler.start();
      done.await();
      System.out.println("all fired beside " + cache.size());
    }
  }

  /** Schedules tasks that each capture a number, until that fails. */
  static class Flood {
    @SuppressWarnings("UnusedVariable") // It only takes up room.
    private static byte[] roomToReport = new byte[1 << 20];

    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler(args[0]);
      Instant tomorrow = Instant.now().plus(Duration.ofDays(1));
      int accepted = 0;
      try {
        while (true) {
          int id = accepted;
          scheduler.schedule(() -> System.out.println(id), tomorrow.plusMillis(id));
          accepted++;
        }
      } catch (TaskRejectedException | OutOfMemoryError end) {
        roomToReport = null;
        System.out.println(end);
      }
      System.out.println("accepted " + accepted + ", heap " + Runtime.getRuntime().maxMemory());
    }
  }

  static class Survivors {
    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler("wheel");
      scheduler.execute(new Semaphore(0)::acquireUninterruptibly);
      Runnable nothing = () -> {};
      submitAndCancel(scheduler, nothing);
      long before = liveBytes();
      submitAndCancel(scheduler, nothing);
      System.out.println("bytes each " + (liveBytes() - before) / 20_000);
    }

    /** Each is cancelled a little later, as a timeout would be. */
    private static void submitAndCancel(ThreadPoolTaskScheduler scheduler, Runnable task) {
      Future<?>[] batch = new Future<?>[1000];
      for (int round = 0; round < 2000; round++) {
        Arrays.setAll(batch, i -> scheduler.submit(task));
        IntStream.range(0, batch.length)
            .filter(i -> i % 100 > 0)
            .forEach(i -> batch[i].cancel(false));
      }
    }
  }

  private String run(String options, Class<?> main, String... arguments) throws Exception {
    try (var app = ChildJvm.start(directory, List.of(options.split(" ", -1)), main, arguments)) {
      return app.finish();
    }
  }

  private static long figure(String output, String name) {
    // Another thread's dying words may stand before it on the line.
    Matcher found = Pattern.compile(Pattern.quote(name) + " (\\d+)").matcher(output);
    assertThat(found.find()).as("%s in %s", name, output).isTrue();
    return Long.parseLong(found.group(1));
  }

  private static ThreadPoolTaskScheduler scheduler(String name) {
    var scheduler =
        name.equals("spring") ? new ThreadPoolTaskScheduler() : new TimeWheelScheduler();
    scheduler.setDaemon(true);
    scheduler.initialize();
    return scheduler;
  }

  private static long liveBytes() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  private static List<byte[]> fillTo(double share) {
    long missing = (long) (Runtime.getRuntime().maxMemory() * share) - liveBytes();
    return Stream.generate(() -> new byte[4080]).limit(Math.max(0, missing / 4096)).toList();
  }
}

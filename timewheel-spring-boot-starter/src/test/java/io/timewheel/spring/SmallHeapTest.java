package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.timewheel.KeyedTimers;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;

/** What the scheduler does when memory is short. Each case is a program in a JVM of its own. */
class SmallHeapTest {
  @TempDir Path directory;

  private String run(String options, Class<?> main, String... arguments) throws Exception {
    try (var app = ChildJvm.start(directory, List.of(options.split(" ", -1)), main, arguments)) {
      return app.finish();
    }
  }

  private static long figure(String output, String name) {
    return output
        .lines()
        .filter(line -> line.startsWith(name + " "))
        .mapToLong(line -> Long.parseLong(line.substring(name.length() + 1)))
        .findFirst()
        .orElseThrow(() -> new AssertionError(output));
  }

  @ParameterizedTest
  @CsvSource({
    "delayed, G1",
    "due, Serial",
    "keys, G1",
    "keys, Parallel",
    "strings, G1",
    "decorated, G1",
    "cron, G1",
    "distinct cron, G1"
  })
  void aFloodIsRefusedInTimeAndNoSoonerThanSpringFails(String kind, String collector)
      throws Exception {
    String options = "-Xmx64m -XX:+Use" + collector + "GC";
    String ours = run(options + " -XX:+ExitOnOutOfMemoryError", Flood.class, "wheel", kind);
    assertThat(ours).contains("heap is nearly full", "timewheel.max-pending", "all fired");
    assertThat(figure(ours, "accepted"))
        .isGreaterThanOrEqualTo(figure(run(options, Flood.class, "spring", kind), "accepted"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void aFloodOfLargeTasksIsRefusedInTime(String collector) throws Exception {
    assertThat(
            run(
                "-Xmx64m -XX:+ExitOnOutOfMemoryError -XX:+Use" + collector + "GC",
                Flood.class,
                "wheel",
                "large"))
        .contains("heap is nearly full", "all fired");
  }

  @ParameterizedTest
  @ValueSource(strings = {"wheel", "spring"})
  void aHeapFullOfOtherThingsRefusesNothing(String scheduler) throws Exception {
    assertThat(run("-Xmx128m -XX:+UseG1GC", FullOfOtherThings.class, scheduler))
        .contains("ran 5000");
  }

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
  void cancelledTasksBehindABlockedWorkerHoldNoMemory() throws Exception {
    assertThat(figure(run("-Xmx128m -XX:+UseSerialGC", Survivors.class), "bytes each"))
        .isBetween(48L, 100L);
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

  /** Schedules on a paused scheduler until it refuses or the heap is full. */
  static class Flood {
    private static final AtomicLong runs = new AtomicLong();

    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler(args[0]);
      scheduler.stop();
      LongConsumer add = adder(scheduler, args[1]);
      // Resolved now, since that would need memory later.
      Runnable makeRoom = scheduler.getScheduledThreadPoolExecutor().getQueue()::clear;
      makeRoom.run();
      PrintStream out = System.out;
      long accepted = 0;
      try {
        for (; ; accepted++) {
          add.accept(accepted);
        }
      } catch (TaskRejectedException refusal) {
        out.println(refusal.getMessage() + "\naccepted " + accepted);
      } catch (OutOfMemoryError full) {
        makeRoom.run();
        out.println("accepted " + accepted);
        return;
      }
      scheduler.start();
      while (runs.get() < accepted) {
        LockSupport.parkNanos(10_000_000);
      }
      out.println("all fired");
    }

    private static LongConsumer adder(ThreadPoolTaskScheduler scheduler, String kind) {
      Duration delay = Duration.ofSeconds(1);
      Consumer<Object> later =
          data -> scheduler.schedule(() -> count(data), Instant.now().plus(delay));
      return switch (kind) {
        case "delayed" -> i -> later.accept(null);
        case "due" -> i -> scheduler.execute(() -> count(i));
        case "strings" -> i -> later.accept("The order of customer number " + i + " has expired");
        case "large" -> i -> later.accept(new byte[20_000]);
        case "cron" -> i -> scheduler.schedule(new FirstRun(), new CronTrigger("* * * * * *"));
        case "distinct cron" ->
            i ->
                scheduler.schedule(
                    new FirstRun(),
                    new CronTrigger("* * * * * *", ZoneOffset.ofTotalSeconds((int) (i % 60_000))));
        case "decorated" -> {
          scheduler.setTaskDecorator(
              task -> {
                Map<String, String> context = new HashMap<>(Map.of("trace", "1"));
                return () -> {
                  Objects.requireNonNull(context.get("trace"));
                  task.run();
                };
              });
          yield i -> later.accept(null);
        }
        default -> {
          if (scheduler instanceof TimeWheelScheduler wheel) {
            KeyedTimers<UUID> keys = wheel.keyed("keys", Flood::count);
            yield i -> keys.schedule(new UUID(i, 0), delay);
          }
          // Spring has no keys. Its tasks alone are an upper bound on what a map of them could
          // hold.
          yield i -> later.accept(new UUID(i, 0));
        }
      };
    }

    private static void count(Object unused) {
      runs.incrementAndGet();
    }

    private static final class FirstRun implements Runnable {
      private boolean ran;

      @Override
      public void run() {
        runs.addAndGet(ran ? 0 : 1);
        ran = true;
      }
    }
  }

  static class FullOfOtherThings {
    public static void main(String[] args) throws Exception {
      ThreadPoolTaskScheduler scheduler = scheduler(args[0]);
      List<byte[]> cache = fillTo(0.94);
      var done = new CountDownLatch(5000);
      for (int i = 0; i < 5000; i++) {
        scheduler.schedule(done::countDown, Instant.now().plusSeconds(1));
      }
      done.await();
      System.out.println("ran 5000 beside " + cache.size());
    }
  }

  /** Fills the heap to the last byte, several times, while series, timers and keys come due. */
  static class PassingShortage {
    private static Object[] hoard;

    public static void main(String[] args) throws Exception {
      TimeWheelScheduler scheduler = new TimeWheelScheduler();
      scheduler.setDaemon(true);
      scheduler.setThreadPerTask(args[0].equals("thread per task"));
      scheduler.setPoolSize(args[0].equals("1") ? 1 : 4);
      scheduler.initialize();
      var runs = new AtomicIntegerArray(4);
      Duration period = Duration.ofMillis(5);
      scheduler.scheduleAtFixedRate(() -> runs.incrementAndGet(0), period);
      scheduler.scheduleWithFixedDelay(() -> runs.addAndGet(1, new String[1].length), period);
      scheduler.schedule(() -> runs.incrementAndGet(2), new PeriodicTrigger(period));
      scheduler.schedule(() -> runs.incrementAndGet(3), new CronTrigger("* * * * * *"));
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

      int[] before = IntStream.range(0, 4).map(runs::get).toArray();
      await().until(() -> IntStream.range(0, 4).allMatch(i -> runs.get(i) > before[i] + 1));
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
      List<byte[]> cache = fillTo(0.9);
      scheduler.start();
      done.await();
      System.out.println("all fired beside " + cache.size());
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
}

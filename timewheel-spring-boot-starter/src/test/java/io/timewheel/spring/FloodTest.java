package io.timewheel.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.timewheel.KeyedTimers;
import java.io.ByteArrayInputStream;
import java.io.PrintStream;
import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;

/** By default, timers are refused before they fill the heap, and for nothing else that fills it. */
class FloodTest extends InSmallHeap {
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
    assertThat(ours.lines()).filteredOn(line -> line.matches(".*WARN.*Task refused.*")).hasSize(1);
    assertThat(figure(ours, "accepted"))
        .isGreaterThanOrEqualTo(figure(run(options, Flood.class, "spring", kind), "accepted"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void aFloodOfLargeTasksIsRefusedInTime(String collector) throws Exception {
    assertRefusedInTime("64m", collector, Flood.class, "wheel", "large");
  }

  /** G1 fits 15 arrays of 64 KB in a region, and two of 350 KB, and no figure shows the rest. */
  @ParameterizedTest
  @CsvSource({
    "64m, G1, after small 64",
    "128m, G1, growing",
    "64m, G1, after small 350",
    "128m, Serial, after small 350",
    "64m, G1, buffers",
    "64m, G1, lists",
    "64m, G1, documents"
  })
  void aFloodOfVeryLargeTasksIsRefusedInTime(String heap, String collector, String kind)
      throws Exception {
    assertRefusedInTime(heap, collector, Flood.class, "wheel", kind);
  }

  @ParameterizedTest
  @CsvSource({
    "128m, G1, hidden view 200",
    "64m, G1, hidden stream 350",
    "128m, Serial, hidden future 500",
    "256m, Parallel, hidden late 500",
    "256m, G1, hidden view 1000",
    "256m, Z, hidden view 500"
  })
  void soIsOneWhoseDataCannotBeRead(String heap, String collector, String kind) throws Exception {
    assertRefusedInTime(heap, collector, Flood.class, "wheel", kind);
  }

  @ParameterizedTest
  @CsvSource({
    "64m, G1, 0, 64",
    "96m, G1, 0, 100",
    "96m, Parallel, 0, 100",
    "64m, G1, 40, 350",
    "128m, G1, 0, 1000",
    "128m, Serial, 60, 200",
    "128m, G1, 65, 1024",
    "256m, Z, 0, 350",
    "64m, Shenandoah, 0, 64"
  })
  void soIsAFloodOfWhichHundredsFillTheHeap(
      String heap, String collector, String otherPercent, String kilobytes) throws Exception {
    assumeFalse(
        collector.equals("Shenandoah") && System.getProperty("java.vendor").startsWith("Oracle"),
        "Oracle's builds leave Shenandoah out");
    assertRefusedInTime(heap, collector, FloodBesideOtherThings.class, otherPercent, kilobytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void soIsOneAmongTimeoutsThatComeAndGo(String collector) throws Exception {
    assertRefusedInTime("128m", collector, FloodAmongTimeouts.class);
  }

  @ParameterizedTest
  @CsvSource({
    "128m, G1, 8, 1024",
    "64m, G1, 8, 256",
    "128m, Serial, 32, 500",
    "256m, G1, 32, 1024"
  })
  void soIsOneFromManyThreads(String heap, String collector, String threads, String kilobytes)
      throws Exception {
    assertRefusedInTime(heap, collector, FloodFromManyThreads.class, threads, kilobytes);
  }

  @ParameterizedTest
  @CsvSource({
    "Serial, 80, 8000, 96000",
    "G1, 60, 8000, 96000",
    "G1, 20, 500, 5000",
    "Parallel, 30, 100000, 500000"
  })
  void soAreLargerTasksThatReplaceCancelledOnesOneForOne(
      String collector, String percent, String bytesBefore, String bytesAfter) throws Exception {
    assertRefusedInTime("128m", collector, Replacements.class, percent, bytesBefore, bytesAfter);
  }

  @Test
  void soIsAPileOfRetries() throws Exception {
    assertRefusedInTime("128m", "G1", Retries.class);
  }

  @ParameterizedTest
  @CsvSource({"wheel, G1", "wheel, Serial", "wheel, Parallel", "spring, G1"})
  void aSoftCacheThatGrowsWithTheTimersRefusesNone(String scheduler, String collector)
      throws Exception {
    assertThat(
            run(
                "-Xmx64m -XX:+ExitOnOutOfMemoryError -XX:+Use" + collector + "GC",
                SoftCache.class,
                scheduler))
        .contains("accepted all");
  }

  @ParameterizedTest
  @ValueSource(strings = {"wheel", "spring"})
  void aHeapFullOfOtherThingsRefusesNothing(String scheduler) throws Exception {
    assertThat(run("-Xmx128m -XX:+UseG1GC", FullOfOtherThings.class, scheduler))
        .contains("ran 5000");
  }

  @ParameterizedTest
  @CsvSource({
    "wheel, nothing",
    "wheel, future",
    "wheel, list",
    "wheel, closed",
    "wheel, service",
    "spring, future"
  })
  void norDoesACacheThatBringsAJobWithEachEntry(String scheduler, String held) throws Exception {
    assertThat(run("-Xmx256m -XX:+UseG1GC", JobForEachEntry.class, scheduler, held))
        .contains("accepted all");
  }

  @ParameterizedTest
  @CsvSource({"wheel, 16", "wheel, 64", "wheel, 200", "spring, 64"})
  void norOneWhoseShardsTheJobsHold(String scheduler, String shards) throws Exception {
    assertThat(run("-Xmx256m -XX:+UseG1GC", ShardedCache.class, scheduler, shards))
        .contains("accepted all");
  }

  @ParameterizedTest
  @CsvSource({"wheel, 1500", "wheel, 10000", "spring, 1500"})
  void norOneWithThousandsOfTimersThatHoldOnlyIds(String scheduler, String entries)
      throws Exception {
    assertThat(run("-Xmx256m -XX:+UseG1GC", TimerForEachId.class, scheduler, entries))
        .contains("accepted all");
  }

  @ParameterizedTest
  @CsvSource({
    "wheel, entry, 300, 1, 93",
    "wheel, entry, 300, 16, 87",
    "wheel, closed, 300, 16, 93",
    "wheel, closed, 1500, 1, 93",
    "spring, entry, 300, 16, 87"
  })
  void norABoundedOneWhoseTimersHoldMore(
      String scheduler, String held, String entries, String threads, String percent)
      throws Exception {
    assertThat(
            run(
                "-Xmx256m -XX:+UseG1GC",
                BoundedCache.class,
                scheduler,
                held,
                entries,
                threads,
                percent))
        .contains("accepted all");
  }

  private void assertRefusedInTime(
      String heap, String collector, Class<?> main, String... arguments) throws Exception {
    String options = "-Xmx" + heap + " -XX:+ExitOnOutOfMemoryError -XX:+Use" + collector + "GC";
    assertThat(run(options, main, arguments)).contains("heap is nearly full", "all fired");
  }

  /** Schedules on a paused scheduler until it refuses or the heap is full. */
  static class Flood {
    private static final AtomicLong runs = new AtomicLong();

    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler(args[0]);
      flood(scheduler, adder(scheduler, args[1]));
    }

    static void flood(ThreadPoolTaskScheduler scheduler, LongConsumer add) {
      scheduler.stop();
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
      fire(scheduler, accepted);
    }

    static void fire(ThreadPoolTaskScheduler scheduler, long accepted) {
      scheduler.start();
      while (runs.get() < accepted) {
        LockSupport.parkNanos(10_000_000);
      }
      System.out.println("all fired");
    }

    private static LongConsumer adder(ThreadPoolTaskScheduler scheduler, String kind) {
      Duration delay = Duration.ofSeconds(1);
      Consumer<Object> later =
          data -> scheduler.schedule(() -> count(data), Instant.now().plus(delay));
      if (kind.startsWith("hidden ")) {
        String[] words = kind.split(" ", -1);
        int bytes = Integer.parseInt(words[2]) << 10;
        return i -> hide(new byte[bytes], words[1], later);
      }
      return switch (kind) {
        case "delayed" -> i -> later.accept(null);
        case "due" -> i -> scheduler.execute(() -> count(i));
        case "strings" -> i -> later.accept("The order of customer number " + i + " has expired");
        case "large" -> i -> later.accept(new byte[20_000]);
        case "after small 64" -> i -> later.accept(i < 20_000 ? null : new byte[64 << 10]);
        case "after small 350" -> i -> later.accept(i < 20_000 ? null : new byte[350 << 10]);
        case "buffers" -> i -> later.accept(ByteBuffer.allocate(100 << 10));
        case "lists" ->
            i ->
                later.accept(
                    LongStream.range(0, 5000).mapToObj(n -> new Line(i, "p" + n)).toList());
        case "documents" -> i -> later.accept(document(4));
        case "growing" ->
            i -> later.accept(i < 20_000 ? null : new byte[i < 20_200 ? 64 << 10 : 350 << 10]);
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

    private static void hide(byte[] data, String where, Consumer<Object> later) {
      switch (where) {
        case "view" -> later.accept(Collections.unmodifiableList(Arrays.asList(data, data)));
        case "stream" -> later.accept(new ByteArrayInputStream(data));
        case "future" -> later.accept(new FutureTask<>(() -> data.length));
        default -> {
          List<byte[]> parts = new ArrayList<>();
          later.accept(parts);
          parts.add(data);
        }
      }
    }

    private record Line(long order, String product) {}

    /** As parsed JSON is: maps in maps, with no one part that is large. */
    private static Object document(int depth) {
      Map<String, Object> members = new LinkedHashMap<>();
      for (int i = 0; i < 7; i++) {
        members.put("member" + i, depth == 1 ? "value" + i : document(depth - 1));
      }
      return members;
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

  static class FloodBesideOtherThings {
    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler("wheel");
      List<byte[]> cache = fillTo(Integer.parseInt(args[0]) / 100.0);
      int bytes = Integer.parseInt(args[1]) << 10;
      Flood.flood(
          scheduler,
          i -> {
            byte[] data = new byte[bytes];
            scheduler.schedule(() -> Flood.count(data), Instant.now().plusSeconds(1));
          });
      System.out.println("beside " + cache.size());
    }
  }

  /** The timeouts swing by more than there is room for large tasks. */
  static class FloodAmongTimeouts {
    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler("wheel");
      Queue<Future<?>> timeouts = new ArrayDeque<>();
      Flood.flood(
          scheduler,
          i -> {
            long wanted = 24 * Math.abs(i % 50 - 25);
            while (timeouts.size() > wanted) {
              timeouts.remove().cancel(false);
            }
            while (timeouts.size() < wanted) {
              timeouts.add(scheduler.schedule(() -> {}, Instant.now().plusSeconds(3600)));
            }
            byte[] data = new byte[250 << 10];
            scheduler.schedule(() -> Flood.count(data), Instant.now().plusSeconds(1));
          });
    }
  }

  static class FloodFromManyThreads {
    public static void main(String[] args) throws InterruptedException {
      ThreadPoolTaskScheduler scheduler = scheduler("wheel");
      scheduler.stop();
      int bytes = Integer.parseInt(args[1]) << 10;
      var accepted = new AtomicLong();
      Runnable flood =
          () -> {
            try {
              for (; ; accepted.incrementAndGet()) {
                byte[] data = new byte[bytes];
                scheduler.schedule(() -> Flood.count(data), Instant.now().plusSeconds(1));
              }
            } catch (TaskRejectedException refusal) {
              System.out.println(refusal.getMessage());
            }
          };
      List<Thread> threads =
          Stream.generate(() -> new Thread(flood)).limit(Integer.parseInt(args[0])).toList();
      threads.forEach(Thread::start);
      for (Thread thread : threads) {
        thread.join();
      }
      Flood.fire(scheduler, accepted.get());
    }
  }

  /** For each new message, ten earlier ones are given a new timer in place of their last. */
  static class Retries {
    private record Retry(Object message, Future<?> timer) {}

    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler("wheel");
      Queue<Retry> retries = new ArrayDeque<>();
      Consumer<Object> arm =
          message -> {
            Instant due = Instant.now().plusSeconds(1);
            retries.add(new Retry(message, scheduler.schedule(() -> Flood.count(message), due)));
          };
      scheduler.stop();
      try {
        while (true) {
          arm.accept(new byte[300 << 10]);
          for (int again = 0; again < 10; again++) {
            Retry oldest = retries.remove();
            oldest.timer().cancel(false);
            arm.accept(oldest.message());
          }
        }
      } catch (TaskRejectedException refusal) {
        System.out.println(refusal.getMessage());
      }
      Flood.fire(scheduler, retries.size());
    }
  }

  /** Each timer is cancelled for a new one, and then the new ones hold more. */
  static class Replacements {
    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler("wheel");
      int bytesBefore = Integer.parseInt(args[1]);
      int bytesAfter = Integer.parseInt(args[2]);
      long count = Runtime.getRuntime().maxMemory() / 100 * Long.parseLong(args[0]) / bytesBefore;
      Queue<Future<?>> timers = new ArrayDeque<>();
      scheduler.setRemoveOnCancelPolicy(true);
      scheduler.stop();
      try {
        for (int i = 0; ; i++) {
          if (i >= count) {
            timers.remove().cancel(false);
          }
          byte[] data = new byte[i < 2 * count ? bytesBefore : bytesAfter];
          timers.add(scheduler.schedule(() -> Flood.count(data), Instant.now().plusSeconds(1)));
        }
      } catch (TaskRejectedException refusal) {
        System.out.println(refusal.getMessage());
      }
      Flood.fire(scheduler, timers.size());
    }
  }

  /** Passes four heaps' worth of data through a cache that holds it softly. */
  static class SoftCache {
    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler(args[0]);
      List<SoftReference<byte[]>> cache = new ArrayList<>();
      for (int i = 0; i < 25_000; i++) {
        if (i >= 20_000) {
          cache.add(new SoftReference<>(new byte[50_000]));
        }
        scheduler.schedule(() -> {}, Instant.now().plusSeconds(3600));
      }
      System.out.println("accepted all beside " + cache.size());
    }
  }

  static class JobForEachEntry {
    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler(args[0]);
      Map<Integer, List<byte[]>> cache = new HashMap<>();
      List<List<byte[]>> services = List.of(fillTo(0.1), fillTo(0.2), fillTo(0.3), fillTo(0.4));
      for (int percent = 41; percent <= 96; percent++) {
        Integer tenant = percent;
        cache.put(tenant, fillTo(percent / 100.0));
        for (int job = 0; job < 3; job++) {
          Object held = held(args[1], services.get(percent % 4));
          Runnable evict = () -> cache.remove(tenant, held);
          scheduler.schedule(evict, new CronTrigger("0 0 3 29 2 *"));
          scheduler.schedule(evict, Instant.now().plusSeconds(3600));
        }
      }
      System.out.println("accepted all beside " + services.size());
    }

    private static Object held(String kind, Object service) {
      return switch (kind) {
        case "future" -> new CompletableFuture<>();
        case "list" -> new ArrayList<>(List.of("a", "b"));
        case "closed" -> new CountDownLatch(1);
        case "service" -> service;
        default -> null;
      };
    }
  }

  /** Each shard looks like a large task, in the first job that holds it. */
  static class ShardedCache {
    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler(args[0]);
      List<List<byte[]>> shards =
          Stream.<List<byte[]>>generate(ArrayList::new).limit(Integer.parseInt(args[1])).toList();
      var random = new SplittableRandom(1);
      long entries = (long) (Runtime.getRuntime().maxMemory() * 0.92 - liveBytes()) / 4096;
      for (int job = 0; job < 900; job++) {
        for (int entry = 0; entry < entries / 900; entry++) {
          shards.get(random.nextInt(shards.size())).add(new byte[4080]);
        }
        List<byte[]> shard = shards.get(random.nextInt(shards.size()));
        scheduler.schedule(shard::clear, Instant.now().plusSeconds(3600));
      }
      System.out.println("accepted all");
    }
  }

  /** A bounded cache that fills the heap, and then turns over once. */
  static class TimerForEachId {
    public static void main(String[] args) {
      ThreadPoolTaskScheduler scheduler = scheduler(args[0]);
      int entries = Integer.parseInt(args[1]);
      long bytesEach = (long) (Runtime.getRuntime().maxMemory() * 0.94 - liveBytes()) / entries;
      Map<Integer, Object> cache = new HashMap<>();
      Queue<Future<?>> timers = new ArrayDeque<>();
      for (int i = 0; i < 2 * entries; i++) {
        Integer id = i;
        if (cache.remove(i - entries) != null) {
          timers.remove().cancel(false);
        }
        cache.put(id, new byte[(int) bytesEach / 1000][980]);
        timers.add(scheduler.schedule(() -> cache.remove(id), Instant.now().plusSeconds(3600)));
        LockSupport.parkNanos(150_000); // Slowly enough for each task to be weighed.
      }
      System.out.println("accepted all");
    }
  }

  /** Threads fill a cache to a share of the heap, and then replace each entry once. */
  static class BoundedCache {
    private record Slot(Object entry, Future<?> timer) {}

    public static void main(String[] args) throws Exception {
      ThreadPoolTaskScheduler scheduler = scheduler(args[0]);
      int threads = Integer.parseInt(args[3]);
      int each = Integer.parseInt(args[2]) / threads;
      long bytes =
          (Runtime.getRuntime().maxMemory() / 100 * Long.parseLong(args[4]) - liveBytes())
              / each
              / threads;
      Callable<Queue<Slot>> fill =
          () -> {
            Queue<Slot> slots = new ArrayDeque<>();
            for (int i = 0; i < 2 * each; i++) {
              if (i >= each) {
                slots.remove().timer().cancel(false);
              }
              Object entry = new byte[(int) bytes / 1004][980];
              Object held = args[1].equals("entry") ? entry : new CountDownLatch(1);
              Instant due = Instant.now().plusSeconds(3600);
              slots.add(new Slot(entry, scheduler.schedule(() -> Flood.count(held), due)));
            }
            return slots;
          };
      scheduler.setRemoveOnCancelPolicy(true);
      ExecutorService callers = Executors.newFixedThreadPool(threads);
      List<Future<Queue<Slot>>> parts = callers.invokeAll(Collections.nCopies(threads, fill));
      callers.shutdown();
      for (Future<Queue<Slot>> part : parts) {
        part.get();
      }
      System.out.println("accepted all");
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
}

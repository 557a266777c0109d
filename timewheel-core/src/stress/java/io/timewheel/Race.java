package io.timewheel;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.internal.stripe.Wheels;
import io.timewheel.internal.wheel.WheelInvariants;
import io.timewheel.internal.worker.Engine;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/**
 * What the jcstress tests share: a real timer whose driver is stepped by one of the actors, a clock
 * that is set by hand, and a log of what happened. The log is the outcome.
 */
public final class Race {
  static final long TICK = 1_000_000;

  /** One stripe, so that both actors meet in it. */
  final SteppedTimer driver = new SteppedTimer(0, Race::oneStripe);

  final WheelTimer timer = driver.timer;
  private final Queue<String> log = new ConcurrentLinkedQueue<>();
  private final AtomicInteger arrived = new AtomicInteger();

  static WheelTimer.Builder oneStripe(WheelTimer.Builder builder) {
    builder.stripes = 1;
    return builder;
  }

  void start() {
    start(arrived);
  }

  /** Lines the two actors up, and then offsets them at random so that every overlap comes up. */
  public static void start(AtomicInteger arrived) {
    arrived.incrementAndGet();
    int patience = 20_000;
    while (arrived.get() < 2 && patience > 0) {
      patience--;
    }
    ThreadLocalRandom random = ThreadLocalRandom.current();
    for (int i = random.nextInt(1 << random.nextInt(11)); i > 0; i--) {
      arrived.getAcquire();
    }
  }

  /** Schedules a task that logs the tick at which it runs. */
  Timeout in(long ticks) {
    return timer.schedule(() -> note(true, "ran" + driver.now() / TICK), ticks * TICK, NANOSECONDS);
  }

  /** A timer for tick 1, with the clock already there and the driver yet to notice. */
  Timeout overdue() {
    Timeout timeout = in(1);
    driver.stall(TICK);
    return timeout;
  }

  KeyedTimers<Integer> keys() {
    return timer.keyed("keys", key -> note(true, "expired" + driver.now() / TICK));
  }

  /** Moves the clock to tick 1 and lets the driver work, as the other actor reads that clock. */
  void expire() {
    start();
    driver.stall(TICK);
    driver.work();
  }

  /** Key 1 has the value "old" until tick 1. */
  ExpiringMap<Integer, String> mapWithValue() {
    ExpiringMap<Integer, String> map =
        timer.expiringMap("map", (key, value) -> note(true, value + "@" + driver.now() / TICK));
    map.put(1, "old", Duration.ofMillis(1));
    return map;
  }

  void note(boolean happened, String event) {
    if (happened) {
      log.add(event);
    }
  }

  /** Lets ten ticks pass, checks that nothing is left, and gives the log in alphabetical order. */
  String outcome() {
    WheelInvariants.check(Wheels.ofCurrentThread(driver.engine));
    driver.pass(10 * TICK);
    note(!isEmpty(driver.engine), "leftovers");
    driver.reported.forEach(failure -> note(true, failure.getClass().getSimpleName()));
    return log.stream().sorted().collect(Collectors.joining(" "));
  }

  static boolean isEmpty(Engine engine) {
    return engine.stripes().isEmpty()
        && WheelInvariants.check(Wheels.ofCurrentThread(engine)).isEmpty();
  }
}

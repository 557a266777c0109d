package io.timewheel;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/**
 * What the jcstress tests share: a real timer whose driver is stepped by one of the actors, a clock
 * that is set by hand, and a log of what happened. The log is the outcome.
 */
final class Race {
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
  static void start(AtomicInteger arrived) {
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

  void note(boolean happened, String event) {
    if (happened) {
      log.add(event);
    }
  }

  /** Lets ten ticks pass, checks that nothing is left, and gives the log in alphabetical order. */
  String outcome() {
    WheelInvariants.check(driver.engine.stripes[0].wheel);
    driver.pass(10 * TICK);
    note(!isEmpty(driver.engine), "leftovers");
    driver.reported.forEach(failure -> note(true, failure.getClass().getSimpleName()));
    return log.stream().sorted().collect(Collectors.joining(" "));
  }

  static boolean isEmpty(Engine engine) {
    return engine.isEmpty() && WheelInvariants.check(engine.stripes[0].wheel).isEmpty();
  }
}

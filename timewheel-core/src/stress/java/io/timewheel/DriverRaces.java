package io.timewheel;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.util.concurrent.RejectedExecutionException;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** A producer against the driver. An outcome that is not listed fails the test. */
public final class DriverRaces {
  private DriverRaces() {}

  /** The driver sees the timer or is signalled, by a flag that no lock can use up like a permit. */
  @JCStressTest
  @State
  @Outcome(
      id = {"seen", "signalled"},
      expect = ACCEPTABLE)
  public static class InsertBeforeSleep {
    private final Race race = new Race();
    private long wakeNanos;

    @Actor
    public void driver() {
      race.start();
      wakeNanos = race.driver.engine.driver().planSleep();
    }

    @Actor
    public void insert() {
      race.start();
      race.in(5);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = verdict(race, wakeNanos, 5);
    }
  }

  /** The same for a task that skips the wheel. */
  @JCStressTest
  @State
  @Outcome(
      id = {"seen", "signalled"},
      expect = ACCEPTABLE)
  public static class NoDelayBeforeSleep {
    private final Race race = new Race();
    private long wakeNanos;

    @Actor
    public void driver() {
      race.start();
      wakeNanos = race.driver.engine.driver().planSleep();
    }

    @Actor
    public void insert() {
      race.start();
      race.in(0);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = verdict(race, wakeNanos, 0);
    }
  }

  /** A task with no delay is not held back with a crowd that shares a wake-up. */
  @JCStressTest
  @State
  @Outcome(
      id = {"seen", "signalled"},
      expect = ACCEPTABLE)
  public static class NoDelayBesideCrowd {
    private final Race race = new Race();
    private long wakeNanos;

    public NoDelayBesideCrowd() {
      for (int i = 0; i < 70; i++) {
        race.timer.schedule(() -> {}, 1, NANOSECONDS);
      }
      race.driver.stall(2);
    }

    @Actor
    public void driver() {
      race.start();
      wakeNanos = race.driver.engine.driver().planSleep();
    }

    @Actor
    public void insert() {
      race.start();
      race.in(0);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = verdict(race, wakeNanos - race.driver.now(), 0);
    }
  }

  /** The wheel moves on between the clock reading and the lock: neither lost nor early. */
  @JCStressTest
  @State
  @Outcome(
      id = {"ran300 ran300", "ran300 ran301"},
      expect = ACCEPTABLE)
  public static class PausedProducer {
    private final Race race = new Race();

    public PausedProducer() {
      race.in(300);
    }

    @Actor
    public void driver() {
      race.start();
      race.driver.stall(300 * Race.TICK);
      race.driver.work();
    }

    @Actor
    public void insert() {
      race.start();
      race.in(1);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** Refused or returned, never lost. The first timer gives the stripe credit. */
  @JCStressTest
  @State
  @Outcome(
      id = {"refused returned1", "returned2"},
      expect = ACCEPTABLE)
  public static class ScheduleAgainstClose {
    private final Race race = new Race();

    public ScheduleAgainstClose() {
      race.in(5);
    }

    @Actor
    public void close() {
      race.start();
      race.note(true, "returned" + race.timer.stop().size());
    }

    @Actor
    public void insert() {
      race.start();
      try {
        race.in(5);
      } catch (RejectedExecutionException e) {
        race.note(true, "refused");
      }
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** Run or returned, never both. */
  @JCStressTest
  @State
  @Outcome(
      id = {"ran1 returned0", "returned1"},
      expect = ACCEPTABLE)
  public static class ExpiryAgainstClose {
    private final Race race = new Race();

    public ExpiryAgainstClose() {
      race.overdue();
    }

    @Actor
    public void driver() {
      race.start();
      race.driver.work();
    }

    @Actor
    public void close() {
      race.start();
      race.note(true, "returned" + race.timer.stop().size());
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  private static String verdict(Race race, long wakeNanos, long dueTick) {
    if (wakeNanos <= dueTick * Race.TICK) {
      return "seen";
    }
    return race.driver.engine.driver().isSignalled() ? "signalled" : "overslept";
  }
}

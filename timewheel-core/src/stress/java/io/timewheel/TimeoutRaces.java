package io.timewheel;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** Two threads at one timer. An outcome that is not listed fails the test. */
public final class TimeoutRaces {
  private TimeoutRaces() {}

  /** Exactly one wins, and the counts drop once. */
  @JCStressTest
  @State
  @Outcome(
      id = {"ran1", "cancelled"},
      expect = ACCEPTABLE)
  public static class CancelAgainstExpiry {
    private final Race race = new Race();
    private final Timeout timeout = race.overdue();

    @Actor
    public void driver() {
      race.start();
      race.driver.work();
    }

    @Actor
    public void cancel() {
      race.start();
      race.note(timeout.cancel(), "cancelled");
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** A successful reset never fires at the old time. */
  @JCStressTest
  @State
  @Outcome(
      id = {"ran1", "ran6 reset"},
      expect = ACCEPTABLE)
  public static class ResetAgainstExpiry {
    private final Race race = new Race();
    private final Timeout timeout = race.overdue();

    @Actor
    public void driver() {
      race.start();
      race.driver.work();
    }

    @Actor
    public void reset() {
      race.start();
      race.note(timeout.reset(5, MILLISECONDS), "reset");
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** A cancelled timer does not come back. */
  @JCStressTest
  @State
  @Outcome(
      id = {"cancelled", "cancelled reset"},
      expect = ACCEPTABLE)
  public static class ResetAgainstCancel {
    private final Race race = new Race();
    private final Timeout timeout = race.overdue();

    @Actor
    public void reset() {
      race.start();
      race.note(timeout.reset(0, MILLISECONDS), "reset");
    }

    @Actor
    public void cancel() {
      race.start();
      race.note(timeout.cancel(), "cancelled");
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** One of the two new times holds, and the timer fires once. */
  @JCStressTest
  @State
  @Outcome(
      id = {"ran1 reset reset", "ran6 reset reset"},
      expect = ACCEPTABLE)
  public static class ResetAgainstReset {
    private final Race race = new Race();
    private final Timeout timeout = race.overdue();

    @Actor
    public void sooner() {
      race.start();
      race.note(timeout.reset(0, MILLISECONDS), "reset");
    }

    @Actor
    public void later() {
      race.start();
      race.note(timeout.reset(5, MILLISECONDS), "reset");
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** Coming down five levels takes the driver more than one hold of the lock. */
  @JCStressTest
  @State
  @Outcome(
      id = {"cancelled ran4294967297 ran4294967298", "ran4294967296 ran4294967297 ran4294967298"},
      expect = ACCEPTABLE)
  public static class BetweenCascadeSlices {
    private final Race race = new Race();
    private final Timeout first = race.in(1L << 32);
    private final Timeout second = race.in((1L << 32) + 1);
    private final Timeout third = race.in((1L << 32) + 300);

    public BetweenCascadeSlices() {
      race.driver.stall(Race.TICK << 32);
    }

    @Actor
    public void driver() {
      race.start();
      race.driver.work();
    }

    @Actor
    public void cancelAndReset() {
      race.start();
      race.note(first.cancel(), "cancelled");
      second.reset(2, MILLISECONDS);
      third.reset(1, MILLISECONDS);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** A task schedules, cancels and throws while another thread cancels the same timer. */
  @JCStressTest
  @State
  @Outcome(
      id = {"IllegalStateException cancelled ran1"},
      expect = ACCEPTABLE)
  public static class ReenteringTaskAgainstCancel {
    private final Race race = new Race();
    private final Timeout other = race.in(5);

    public ReenteringTaskAgainstCancel() {
      race.timer.schedule(
          () -> {
            race.in(0);
            race.note(other.cancel(), "cancelled");
            throw new IllegalStateException();
          },
          1,
          MILLISECONDS);
      race.driver.stall(Race.TICK);
    }

    @Actor
    public void driver() {
      race.start();
      race.driver.work();
    }

    @Actor
    public void cancel() {
      race.start();
      race.note(other.cancel(), "cancelled");
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }
}

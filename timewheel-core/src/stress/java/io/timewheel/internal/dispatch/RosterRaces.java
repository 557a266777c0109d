package io.timewheel.internal.dispatch;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.timewheel.Race;
import io.timewheel.internal.engine.Dispatcher;
import io.timewheel.internal.engine.Engine;
import io.timewheel.internal.engine.EngineConfig;
import io.timewheel.internal.engine.RunHooks;
import io.timewheel.internal.engine.RunState;
import io.timewheel.internal.engine.Runner;
import io.timewheel.internal.engine.TimeoutEntry;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/**
 * The hand-over between a pool's workers, on the real roster and stripes. The actors play the
 * workers, and a worker that has gone off to run a task never comes back. Unlisted outcomes fail
 * the test.
 */
public final class RosterRaces {
  private RosterRaces() {}

  private static final class Pool implements Dispatcher, RunHooks {
    static final long TICK = 1_000_000;

    final AtomicLong clock = new AtomicLong();
    final AtomicInteger runs = new AtomicInteger();
    final Engine engine =
        new Engine(
            new EngineConfig("race", true, TICK, clock::get, 1, 1000, failure -> {}, this),
            unused -> this);
    private final AtomicInteger arrived = new AtomicInteger();
    private final Roster roster;
    private final Roster.Seat[] seats;

    /** When each worker is to wake; negative while it is not asleep. */
    private final long[] wakeNanos;

    /** A worker that re-arms a series tells nobody, since it looks at the wheel next. */
    boolean rearming;

    Pool(int workers) {
      roster = new Roster(engine.stripes(), engine.driver(), workers);
      seats = new Roster.Seat[workers];
      wakeNanos = new long[workers];
      engine.lifecycle().advanceTo(RunState.RUNNING);
      for (int i = 0; i < workers; i++) {
        seats[i] = roster.enlist();
        leaveIdle(i);
      }
    }

    void lineUp() {
      Race.start(arrived);
    }

    Timer schedule(long ticks) {
      long nowNanos = clock.get();
      Timer timer = new Timer(nowNanos + ticks * TICK);
      timer.arm(nowNanos);
      return timer;
    }

    final class Timer extends TimeoutEntry {
      Timer(long deadlineNanos) {
        super(engine.stripeForNewEntry(), runs::incrementAndGet, deadlineNanos);
      }

      boolean reset(long ticks) {
        return moveBy(ticks * TICK);
      }

      @Override
      public String name() {
        return "race";
      }
    }

    void fallIdle(int worker) {
      wakeNanos[worker] = roster.fallIdle(seats[worker]);
    }

    void leaveIdle(int worker) {
      wakeNanos[worker] = -1;
      roster.leaveIdle(seats[worker]);
    }

    /** One round of a worker, up to the point where it runs a task or sleeps. */
    void work(int worker) {
      if (engine.runners().create(Runner.Habit.LOOKS_AGAIN).reserve()) {
        leaveIdle(worker);
        roster.goOff(clock.get());
      } else {
        fallIdle(worker);
      }
    }

    String verdict(long dueTick) {
      for (int i = 0; i < seats.length; i++) {
        if (wakeNanos[i] >= 0 && (seats[i].signalled || wakeNanos[i] <= dueTick * TICK)) {
          return "covered";
        }
      }
      return "overslept";
    }

    @Override
    public void start() {}

    @Override
    public void filed(long deadlineNanos) {
      if (!rearming) {
        roster.filed(deadlineNanos);
      }
    }

    @Override
    public void due(long nowNanos) {
      roster.due(nowNanos);
    }

    @Override
    public boolean stopIfIdle() {
      return false;
    }

    @Override
    public void before(Runnable entry) {}

    @Override
    public void after(Runnable entry) {}

    @Override
    public boolean isPaused() {
      return false;
    }
  }

  /** A worker that falls idle sees a new timer, or is signalled. */
  @JCStressTest
  @State
  @Outcome(
      id = {"covered"},
      expect = ACCEPTABLE)
  public static class TimerAgainstFallingIdle {
    private final Pool pool = new Pool(1);

    @Actor
    public void worker() {
      pool.lineUp();
      pool.fallIdle(0);
    }

    @Actor
    public void producer() {
      pool.lineUp();
      pool.schedule(5);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = pool.verdict(5);
    }
  }

  /** The same for a task with no delay. */
  @JCStressTest
  @State
  @Outcome(
      id = {"covered"},
      expect = ACCEPTABLE)
  public static class TaskAgainstFallingIdle {
    private final Pool pool = new Pool(1);

    @Actor
    public void worker() {
      pool.lineUp();
      pool.fallIdle(0);
    }

    @Actor
    public void producer() {
      pool.lineUp();
      pool.schedule(0);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = pool.verdict(0);
    }
  }

  /** The worker that was to wake in time goes off to run a task, as a timer comes in behind it. */
  @JCStressTest
  @State
  @Outcome(
      id = {"covered"},
      expect = ACCEPTABLE)
  public static class TimerAgainstGoingOff {
    private final Pool pool = new Pool(2);

    public TimerAgainstGoingOff() {
      pool.schedule(1);
      pool.fallIdle(0);
      pool.fallIdle(1);
      pool.clock.set(Pool.TICK);
    }

    @Actor
    public void worker() {
      pool.lineUp();
      pool.work(0);
    }

    @Actor
    public void producer() {
      pool.lineUp();
      pool.schedule(5);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = pool.verdict(6);
    }
  }

  /** One worker goes off and leaves a timer behind, while the other falls idle. */
  @JCStressTest
  @State
  @Outcome(
      id = {"covered"},
      expect = ACCEPTABLE)
  public static class GoingOffAgainstFallingIdle {
    private final Pool pool = new Pool(2);

    public GoingOffAgainstFallingIdle() {
      pool.schedule(1);
      pool.schedule(5);
      pool.fallIdle(0);
      pool.leaveIdle(1);
      pool.clock.set(Pool.TICK);
    }

    @Actor
    public void first() {
      pool.lineUp();
      pool.work(0);
    }

    @Actor
    public void second() {
      pool.lineUp();
      pool.work(1);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = pool.verdict(5);
    }
  }

  /**
   * A worker that woke for nothing goes back to sleep, as another re-arms a series and goes off.
   */
  @JCStressTest
  @State
  @Outcome(
      id = {"covered"},
      expect = ACCEPTABLE)
  public static class RearmAgainstSleepingAgain {
    private final Pool pool = new Pool(2);

    public RearmAgainstSleepingAgain() {
      pool.schedule(1);
      pool.fallIdle(1);
      pool.clock.set(Pool.TICK);
      Runner runner = pool.engine.runners().create(Runner.Habit.LOOKS_AGAIN);
      if (runner.reserve()) {
        runner.run();
      }
      pool.rearming = true;
    }

    @Actor
    public void first() {
      pool.lineUp();
      pool.schedule(5);
      pool.roster.goOff(Pool.TICK);
    }

    @Actor
    public void second() {
      pool.lineUp();
      pool.fallIdle(1);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = pool.verdict(6);
    }
  }

  /** Two tasks are due, and one of two workers comes for them: the other is not left asleep. */
  @JCStressTest
  @State
  @Outcome(
      id = {"covered"},
      expect = ACCEPTABLE)
  public static class TaskAgainstGoingOff {
    private final Pool pool = new Pool(2);

    public TaskAgainstGoingOff() {
      pool.fallIdle(1);
      pool.fallIdle(0);
      pool.schedule(0);
    }

    @Actor
    public void worker() {
      pool.lineUp();
      pool.work(0);
    }

    @Actor
    public void producer() {
      pool.lineUp();
      pool.schedule(0);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = pool.verdict(0);
    }
  }

  /** A worker reserves a timer and then fires it. A reset that gets in between must win. */
  @JCStressTest
  @State
  @Outcome(
      id = {"reset runs0", "too late runs1"},
      expect = ACCEPTABLE)
  public static class ResetAgainstWorker {
    private final Pool pool = new Pool(1);
    private final Pool.Timer timer = pool.schedule(0);
    private final Runner runner = pool.engine.runners().create(Runner.Habit.LOOKS_AGAIN);
    private boolean reset;

    @Actor
    public void worker() {
      pool.lineUp();
      if (runner.reserve()) {
        runner.run();
      }
    }

    @Actor
    public void owner() {
      pool.lineUp();
      reset = timer.reset(5);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = (reset ? "reset" : "too late") + " runs" + pool.runs;
    }
  }

  /** The only worker goes off as a timer comes in: the driver stands in. */
  @JCStressTest
  @State
  @Outcome(
      id = {"covered"},
      expect = ACCEPTABLE)
  public static class TimerAgainstLastWorker {
    private final Pool pool = new Pool(1);

    public TimerAgainstLastWorker() {
      pool.schedule(1);
      pool.fallIdle(0);
      pool.engine.driver().planSleep();
      pool.clock.set(Pool.TICK);
    }

    @Actor
    public void worker() {
      pool.lineUp();
      pool.work(0);
    }

    @Actor
    public void producer() {
      pool.lineUp();
      pool.schedule(5);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = pool.engine.driver().isSignalled() ? "covered" : "overslept";
    }
  }
}

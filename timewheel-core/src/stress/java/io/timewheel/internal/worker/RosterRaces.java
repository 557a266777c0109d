package io.timewheel.internal.worker;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.timewheel.Race;
import io.timewheel.internal.stripe.TimeoutEntry;
import java.time.Duration;
import java.util.List;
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
 * workers, and a worker that has started a task never comes back. Unlisted outcomes fail the test.
 */
public final class RosterRaces {
  private RosterRaces() {}

  private static final class Pool implements Dispatcher, RunHooks {
    static final long TICK = 1_000_000;

    final AtomicLong clock = new AtomicLong();
    final AtomicInteger runs = new AtomicInteger();
    final Engine engine =
        new Engine(
            new EngineConfig("race", true, TICK, clock::get, 1, 1000, failure -> {}, this, null, 1),
            unused -> this);
    private final AtomicInteger arrived = new AtomicInteger();
    private final WorkerRoster roster;
    private final WorkerRoster.Member[] members;

    /** When each worker is to wake; negative while it is not asleep. */
    private final long[] wakeNanos;

    /** A worker that re-arms a series tells nobody, since it looks at the wheel next. */
    boolean rearming;

    Pool(int workers) {
      roster = new WorkerRoster(engine.stripes(), engine.wakeTimes(), engine.driver(), workers);
      members = new WorkerRoster.Member[workers];
      wakeNanos = new long[workers];
      engine.advanceTo(RunState.RUNNING);
      for (int i = 0; i < workers; i++) {
        members[i] = roster.add();
        markBusy(i);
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

    void markIdle(int worker) {
      wakeNanos[worker] = roster.markIdle(members[worker], clock.get());
    }

    void markBusy(int worker) {
      wakeNanos[worker] = -1;
      roster.markBusy(members[worker]);
    }

    /** One round of a worker, up to the point where it runs a task or sleeps. */
    void work(int worker) {
      if (engine.runners().create().reserve()) {
        markBusy(worker);
        roster.beforeTask(clock.get());
      } else {
        markIdle(worker);
      }
    }

    String verdict(long dueTick) {
      for (int i = 0; i < members.length; i++) {
        if (wakeNanos[i] >= 0 && (members[i].signalled || wakeNanos[i] <= dueTick * TICK)) {
          return "covered";
        }
      }
      return "overslept";
    }

    @Override
    public void start() {}

    @Override
    public void onFiled(long deadlineNanos) {
      if (!rearming) {
        roster.wakeBy(deadlineNanos);
      }
    }

    @Override
    public void onDue(long nowNanos) {
      roster.wakeNow(nowNanos);
    }

    @Override
    public boolean stopIfIdle() {
      return false;
    }

    @Override
    public void beforeExecute(Runnable entry) {}

    @Override
    public void afterExecute(Runnable entry) {}

    @Override
    public void backlog(long waiting, Duration longestWait, List<String> running) {}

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
      pool.markIdle(0);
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
      pool.markIdle(0);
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

  /** The worker that was to wake in time starts a task, as a timer comes in behind it. */
  @JCStressTest
  @State
  @Outcome(
      id = {"covered"},
      expect = ACCEPTABLE)
  public static class TimerAgainstTaskStart {
    private final Pool pool = new Pool(2);

    public TimerAgainstTaskStart() {
      pool.schedule(1);
      pool.markIdle(0);
      pool.markIdle(1);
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

  /** One worker starts a task and leaves a timer behind, while the other falls idle. */
  @JCStressTest
  @State
  @Outcome(
      id = {"covered"},
      expect = ACCEPTABLE)
  public static class TaskStartAgainstFallingIdle {
    private final Pool pool = new Pool(2);

    public TaskStartAgainstFallingIdle() {
      pool.schedule(1);
      pool.schedule(5);
      pool.markIdle(0);
      pool.markBusy(1);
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
   * A worker that woke for nothing goes back to sleep, as another re-arms a series and starts a
   * task.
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
      pool.markIdle(1);
      pool.clock.set(Pool.TICK);
      Runner runner = pool.engine.runners().create();
      if (runner.reserve()) {
        runner.run();
      }
      pool.rearming = true;
    }

    @Actor
    public void first() {
      pool.lineUp();
      pool.schedule(5);
      pool.roster.beforeTask(Pool.TICK);
    }

    @Actor
    public void second() {
      pool.lineUp();
      pool.markIdle(1);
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
  public static class TaskAgainstTaskStart {
    private final Pool pool = new Pool(2);

    public TaskAgainstTaskStart() {
      pool.markIdle(1);
      pool.markIdle(0);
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
    private final Runner runner = pool.engine.runners().create();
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

  /** The only worker starts a task as a timer comes in: the driver stands in. */
  @JCStressTest
  @State
  @Outcome(
      id = {"covered"},
      expect = ACCEPTABLE)
  public static class TimerAgainstLastWorker {
    private final Pool pool = new Pool(1);

    public TimerAgainstLastWorker() {
      pool.schedule(1);
      pool.markIdle(0);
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

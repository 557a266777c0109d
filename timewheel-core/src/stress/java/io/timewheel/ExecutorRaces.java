package io.timewheel;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** Futures against their worker, which manual time plays. Unlisted outcomes fail the test. */
public final class ExecutorRaces {
  private ExecutorRaces() {}

  private static final class Rig {
    private static final Duration STEP = Duration.ofMillis(1);

    final AtomicInteger arrived = new AtomicInteger();
    final AtomicInteger runs = new AtomicInteger();
    final ManualTime time = new ManualTime();
    final WheelScheduledExecutor executor =
        Race.oneStripe(WheelTimer.builder()).timeSource(time).buildExecutor();

    void start() {
      Race.start(arrived);
    }

    void work() {
      start();
      time.advance(STEP);
    }

    String outcome(Future<?> future) {
      time.advance(STEP);
      return "runs"
          + runs
          + (future.isCancelled() ? " cancelled" : "")
          + (executor.isTerminated() ? " terminated" : "")
          + (Race.isEmpty(executor.engine) ? "" : " leftovers");
    }
  }

  /** A future is cancelled exactly when its cancel says so, however close the task's end is. */
  @JCStressTest
  @State
  @Outcome(
      id = {"true runs0 cancelled", "true runs1 cancelled", "false runs1"},
      expect = ACCEPTABLE)
  public static class CancelAgainstCompletion {
    private final Rig rig = new Rig();
    private final Future<?> task =
        rig.executor.schedule(rig.runs::incrementAndGet, 1, MILLISECONDS);
    private boolean cancelled;

    @Actor
    public void worker() {
      rig.work();
    }

    @Actor
    public void cancel() {
      rig.start();
      cancelled = task.cancel(false);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = cancelled + " " + rig.outcome(task);
    }
  }

  /** Of two cancels, one wins. */
  @JCStressTest
  @State
  @Outcome(
      id = {"1 runs0 cancelled"},
      expect = ACCEPTABLE)
  public static class CancelAgainstCancel {
    private final Rig rig = new Rig();
    private final Future<?> task =
        rig.executor.schedule(rig.runs::incrementAndGet, 1, MILLISECONDS);
    private final AtomicInteger winners = new AtomicInteger();

    @Actor
    public void first() {
      cancel();
    }

    @Actor
    public void second() {
      cancel();
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = winners + " " + rig.outcome(task);
    }

    private void cancel() {
      rig.start();
      winners.addAndGet(task.cancel(false) ? 1 : 0);
    }
  }

  /** A cancelled series is not armed again. */
  @JCStressTest
  @State
  @Outcome(
      id = {"runs0 cancelled", "runs1 cancelled"},
      expect = ACCEPTABLE)
  public static class RearmAgainstCancel {
    private final Rig rig = new Rig();
    private final Future<?> series =
        rig.executor.scheduleAtFixedRate(rig.runs::incrementAndGet, 1, 1, MILLISECONDS);

    @Actor
    public void worker() {
      rig.work();
    }

    @Actor
    public void cancel() {
      rig.start();
      series.cancel(true);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = rig.outcome(series);
    }
  }

  /** A cancel does not slip between two runs. */
  @JCStressTest
  @State
  @Outcome(
      id = {"runs0 cancelled", "runs1 cancelled"},
      expect = ACCEPTABLE)
  public static class TimetableAgainstCancel {
    private final Rig rig = new Rig();
    private final Future<?> series =
        rig.executor.schedule(
            rig.runs::incrementAndGet,
            new Every(rig.time.clock(), Rig.STEP),
            rig.time.clock(),
            true);

    @Actor
    public void worker() {
      rig.work();
    }

    @Actor
    public void cancel() {
      rig.start();
      series.cancel(true);
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = rig.outcome(series);
    }
  }

  /** The series ends and the executor terminates. */
  @JCStressTest
  @State
  @Outcome(
      id = {"runs0 cancelled terminated", "runs1 cancelled terminated"},
      expect = ACCEPTABLE)
  public static class RearmAgainstShutdown {
    private final Rig rig = new Rig();
    private final Future<?> series =
        rig.executor.scheduleAtFixedRate(rig.runs::incrementAndGet, 1, 1, MILLISECONDS);

    @Actor
    public void worker() {
      rig.work();
    }

    @Actor
    public void shutdown() {
      rig.start();
      rig.executor.shutdown();
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = rig.outcome(series);
    }
  }

  /** A task with no delay is refused or run, even if delayed tasks are dropped. */
  @JCStressTest
  @State
  @Outcome(
      id = {"runs0 terminated", "runs1 terminated"},
      expect = ACCEPTABLE)
  public static class SubmitAgainstShutdown {
    private final Rig rig = new Rig();
    private Future<?> future = rig.executor.submit(() -> {});

    public SubmitAgainstShutdown() {
      rig.executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    @Actor
    public void shutdown() {
      rig.start();
      rig.executor.shutdown();
    }

    @Actor
    public void submit() {
      rig.start();
      rig.time.stall(Duration.ofNanos(1));
      try {
        future = rig.executor.submit(rig.runs::incrementAndGet);
      } catch (RejectedExecutionException e) {
        future = CompletableFuture.completedFuture(e);
      }
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = rig.outcome(future);
    }
  }
}

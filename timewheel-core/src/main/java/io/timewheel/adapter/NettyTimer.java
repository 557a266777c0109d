package io.timewheel.adapter;

import static java.util.Objects.requireNonNull;

import io.netty.util.Timeout;
import io.netty.util.Timer;
import io.netty.util.TimerTask;
import io.timewheel.WheelTimer;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A Netty {@link Timer} on a {@link WheelTimer}, to use in place of a {@code HashedWheelTimer}. It
 * does not tick while it is idle. Thread-safe.
 *
 * <p>It keeps that class's contract, with these differences:
 *
 * <ul>
 *   <li>What a task throws goes to the wheel's {@linkplain WheelTimer.Builder#errorHandler error
 *       handler}, a checked exception inside an {@link UndeclaredThrowableException}.
 *   <li>{@link #stop} waits for a running task, and does not interrupt it.
 *   <li>Netty 4.2's {@code TimerTask.cancelled} is called by the thread that cancels.
 * </ul>
 */
public final class NettyTimer implements Timer {
  /** Netty 4.1 has no such method. */
  private static final boolean HAS_CANCELLED_CALLBACK =
      Arrays.stream(TimerTask.class.getMethods()).anyMatch(m -> m.getName().equals("cancelled"));

  private final WheelTimer wheel;
  private final ThreadLocal<Boolean> inTask = ThreadLocal.withInitial(() -> false);
  private volatile boolean stopped;

  /** Takes over a timer, which {@link #stop} closes. */
  public NettyTimer(WheelTimer timer) {
    this.wheel = requireNonNull(timer, "timer");
  }

  /**
   * Runs a task once, after a delay.
   *
   * @throws IllegalStateException if this timer has been stopped
   * @throws RejectedExecutionException if the wheel is at its limit
   */
  @Override
  public Timeout newTimeout(TimerTask task, long delay, TimeUnit unit) {
    NettyTimeout timeout = new NettyTimeout(this, requireNonNull(task, "task"));
    try {
      timeout.scheduled = wheel.schedule(timeout, delay, unit);
    } catch (RejectedExecutionException e) {
      if (stopped) {
        throw new IllegalStateException("The timer has been stopped", e);
      }
      throw e;
    }
    return timeout;
  }

  /**
   * Closes the wheel, and cancels and returns the timeouts that were pending.
   *
   * @throws IllegalStateException if it is called from one of this timer's tasks
   */
  @Override
  public Set<Timeout> stop() {
    if (inTask.get()) {
      throw new IllegalStateException("A timer cannot be stopped from one of its own tasks");
    }
    stopped = true;
    Set<Timeout> cancelled = new HashSet<>();
    for (Runnable task : wheel.stop()) {
      if (task instanceof NettyTimeout timeout && timeout.end(NettyTimeout.CANCELLED)) {
        cancelled.add(timeout);
      }
    }
    wheel.close();
    return cancelled;
  }

  /** Both the caller's handle and the wheel's task. It leaves the pending state only once. */
  private static final class NettyTimeout implements Timeout, Runnable {
    static final int PENDING = 0;
    static final int CANCELLED = 1;
    static final int EXPIRED = 2;

    private static final AtomicIntegerFieldUpdater<NettyTimeout> STATE =
        AtomicIntegerFieldUpdater.newUpdater(NettyTimeout.class, "state");

    private final NettyTimer timer;
    private final TimerTask task;
    private volatile int state;

    /** Set before {@link NettyTimer#newTimeout} returns. */
    io.timewheel.@Nullable Timeout scheduled;

    NettyTimeout(NettyTimer timer, TimerTask task) {
      this.timer = timer;
      this.task = task;
    }

    boolean end(int outcome) {
      return STATE.compareAndSet(this, PENDING, outcome);
    }

    @Override
    public void run() {
      if (!end(EXPIRED)) {
        return;
      }
      timer.inTask.set(true);
      try {
        task.run(this);
      } catch (RuntimeException e) {
        throw e;
      } catch (Exception e) {
        throw new UndeclaredThrowableException(e);
      } finally {
        timer.inTask.set(false);
      }
    }

    @Override
    public boolean cancel() {
      if (!end(CANCELLED)) {
        return false;
      }
      if (scheduled != null) {
        scheduled.cancel();
      }
      if (HAS_CANCELLED_CALLBACK) {
        notifyCancelled();
      }
      return true;
    }

    private void notifyCancelled() {
      try {
        task.cancelled(this);
      } catch (RuntimeException e) {
        System.getLogger(NettyTimer.class.getName())
            .log(System.Logger.Level.WARNING, "TimerTask.cancelled failed", e);
      }
    }

    @Override
    public boolean isExpired() {
      return state == EXPIRED;
    }

    @Override
    public boolean isCancelled() {
      return state == CANCELLED;
    }

    @Override
    public Timer timer() {
      return timer;
    }

    @Override
    public TimerTask task() {
      return task;
    }
  }
}

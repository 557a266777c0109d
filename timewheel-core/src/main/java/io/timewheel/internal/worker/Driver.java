package io.timewheel.internal.worker;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import io.timewheel.internal.stats.Failures;
import io.timewheel.internal.stripe.EngineClock;
import io.timewheel.internal.stripe.Stripes;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The engine's own thread. It cascades large slots ahead of time, rings alarms, does what its
 * {@link Dispatcher} needs of it, and otherwise sleeps.
 *
 * <p>No wake-up is lost. A producer first lowers its stripe's bound and then reads {@code
 * signalBeforeNanos}; the driver first sets that to "never" and then reads the bounds. One of them
 * must see the other's write. The signal is a flag as well as an unpark, since any lock that this
 * thread takes may use up the permit.
 */
public final class Driver {
  private static final long AWAKE = -1;

  private final EngineClock clock;
  private final Stripes stripes;
  private final WakeTimes wakeTimes;
  private final Runners runners;
  private final EngineThreads threads;
  private final Failures failures;
  private volatile Alarm[] alarms = {};
  private volatile @Nullable Thread thread;

  /** While the driver sleeps, it must be signalled for work before this time. */
  private volatile long signalBeforeNanos = AWAKE;

  private volatile boolean signalled;
  private volatile boolean stopped;

  @SuppressWarnings("NullAway.Init") // Attached while the engine is built.
  private Dispatcher dispatcher;

  /** A chore of the engine itself, done on the driver thread. It appears in no count. */
  public final class Alarm {
    private final Runnable chore;
    private final AtomicLong dueNanos = new AtomicLong(NEVER);

    private Alarm(Runnable chore) {
      this.chore = chore;
    }

    /** Makes the alarm ring at the deadline, unless it is set for earlier. */
    public void setBy(long deadlineNanos) {
      for (long set = dueNanos.get(); deadlineNanos < set; set = dueNanos.get()) {
        dueNanos.compareAndSet(set, deadlineNanos);
      }
      wakeBy(deadlineNanos);
    }
  }

  Driver(
      EngineClock clock,
      Stripes stripes,
      WakeTimes wakeTimes,
      Runners runners,
      EngineThreads threads,
      Failures failures) {
    this.clock = clock;
    this.stripes = stripes;
    this.wakeTimes = wakeTimes;
    this.runners = runners;
    this.threads = threads;
    this.failures = failures;
  }

  public synchronized Alarm newAlarm(Runnable chore) {
    Alarm[] more = Arrays.copyOf(alarms, alarms.length + 1);
    Alarm alarm = new Alarm(chore);
    more[more.length - 1] = alarm;
    alarms = more;
    return alarm;
  }

  /** Makes sure that the driver does a round by this time. Zero means now. */
  public void wakeBy(long nanos) {
    if (nanos < signalBeforeNanos) {
      signal();
    }
  }

  /** Does one round of work. Returns true if there is more to do at once. */
  public boolean work() {
    long nowNanos = clock.nowNanos();
    dispatcher.serve(nowNanos);
    ringAlarms(nowNanos);
    return stripes.cascadeAhead(nowNanos);
  }

  /** Announces the sleep, and returns the time at which it is to end. */
  public long planSleep() {
    signalled = false;
    signalBeforeNanos = NEVER;
    long wakeNanos = Math.min(dispatcher.nextServiceNanos(), stripes.nextCascadeNanos());
    for (Alarm alarm : alarms) {
      wakeNanos = Math.min(wakeNanos, alarm.dueNanos.get());
    }
    signalBeforeNanos = wakeTimes.signalBefore(wakeNanos);
    return wakeNanos;
  }

  /** Whether the planned sleep has been called off. */
  public boolean isSignalled() {
    return signalled;
  }

  /** Within a tick of the end of the driver's sleep. Negative while it is awake. */
  public long asleepUntilNanos() {
    return signalBeforeNanos;
  }

  void attach(Dispatcher dispatcher) {
    this.dispatcher = dispatcher;
  }

  void start(boolean daemon) {
    Runner runner = runners.create();
    BooleanSupplier round = () -> round(runner);
    Runnable body =
        () -> {
          Retries.repeat(round, failures);
          threads.exited();
        };
    Thread created = threads.newCleanThread(body, "driver", daemon);
    thread = created;
    threads.start(created);
  }

  boolean isStopped() {
    return stopped;
  }

  void stop() {
    stopped = true;
    signal();
  }

  /** Rings the alarms that are set for this time or earlier. */
  void ringAlarms(long nanos) {
    for (Alarm alarm : alarms) {
      long dueNanos = alarm.dueNanos.get();
      if (dueNanos <= nanos && dueNanos != NEVER) {
        alarm.dueNanos.set(NEVER);
        alarm.chore.run();
      }
    }
  }

  private void signal() {
    signalled = true;
    LockSupport.unpark(thread);
  }

  private boolean round(Runner runner) {
    if (runner.thread == null) {
      runners.enter(runner);
    }
    if (!work()) {
      long wakeNanos = planSleep();
      long nanos = wakeNanos - clock.nowNanos();
      Thread.interrupted(); // A pending interrupt would turn every park into a spin.
      if (nanos > 0 && !signalled && !stopped) {
        LockSupport.parkNanos(this, nanos);
      }
      signalBeforeNanos = AWAKE;
    }
    return !stopped;
  }
}

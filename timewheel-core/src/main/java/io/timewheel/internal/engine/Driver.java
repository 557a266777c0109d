package io.timewheel.internal.engine;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The engine's own thread. It cascades large slots ahead of time, rings alarms, does what its
 * {@link Dispatcher} needs of it, and otherwise sleeps.
 *
 * <p>No wake-up is lost. A producer first lowers its stripe's bound and then reads {@code
 * knownFromNanos}; the driver first sets that to "never" and then reads the bounds. One of them
 * must see the other's write. The signal is a flag as well as an unpark, since any lock that this
 * thread takes may use up the permit.
 */
public final class Driver {
  private static final long AWAKE = -1;

  private final String threadName;
  private final EngineClock clock;
  private final Stripes stripes;
  private final Runners runners;
  private final EngineThreads threads;
  private final Failures failures;
  private final Supplier<Dispatcher> dispatcher;
  private final Lifecycle lifecycle;
  private volatile Alarm[] alarms = {};
  private volatile @Nullable Thread thread;

  /** While the driver sleeps, it must be signalled for work before this time. */
  private volatile long knownFromNanos = AWAKE;

  private volatile boolean signalled;

  Driver(String threadName, Engine engine) {
    this.threadName = threadName;
    this.clock = engine.clock();
    this.stripes = engine.stripes();
    this.runners = engine.runners();
    this.threads = engine.threads();
    this.failures = engine.failures();
    this.lifecycle = engine.lifecycle();
    this.dispatcher = engine::dispatcher;
  }

  public void start(boolean daemon) {
    Runner runner = runners.create(Runner.Habit.LEAVES);
    BooleanSupplier round = () -> round(runner);
    Runnable body =
        () -> {
          Setbacks.repeat(round, failures);
          threads.exited();
        };
    Thread created = threads.newCleanThread(body, threadName, daemon);
    thread = created;
    threads.start(created);
  }

  public synchronized Alarm newAlarm(Runnable chore) {
    Alarm[] more = Arrays.copyOf(alarms, alarms.length + 1);
    Alarm alarm = new Alarm(this, chore);
    more[more.length - 1] = alarm;
    alarms = more;
    return alarm;
  }

  /** Makes sure that the driver does a round by this time. Zero means now. */
  public void wakeBy(long nanos) {
    if (nanos < knownFromNanos) {
      signal();
    }
  }

  /** Does one round of work. Returns true if there is more to do at once. */
  public boolean work() {
    long nowNanos = clock.nowNanos();
    dispatcher.get().serve(nowNanos);
    ringAlarms(nowNanos);
    if (!stripes.cascadeAhead(nowNanos)) {
      return false;
    }
    if (stripes.dueFromNanos() <= nowNanos) {
      dispatcher.get().due(nowNanos); // Moving the wheel forward has expired a tick.
    }
    return true;
  }

  /** Announces the sleep, and returns the time at which it is to end. */
  public long planSleep() {
    signalled = false;
    knownFromNanos = NEVER;
    long wakeNanos = Math.min(dispatcher.get().nextServiceNanos(), stripes.cascadeFromNanos());
    for (Alarm alarm : alarms) {
      wakeNanos = Math.min(wakeNanos, alarm.dueNanos());
    }
    knownFromNanos = stripes.knownFromNanos(wakeNanos);
    return wakeNanos;
  }

  /** Whether the planned sleep has been called off. */
  public boolean isSignalled() {
    return signalled;
  }

  /** Within a tick of the end of the driver's sleep. Negative while it is awake. */
  public long asleepUntilNanos() {
    return knownFromNanos;
  }

  /** Rings the alarms that are set for this time or earlier. */
  public void ringAlarms(long nanos) {
    for (Alarm alarm : alarms) {
      if (alarm.dueNanos() <= nanos && alarm.dueNanos() != NEVER) {
        alarm.ring();
      }
    }
  }

  void signal() {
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
      if (nanos > 0 && !signalled && !lifecycle.hasReached(RunState.FINISHED)) {
        LockSupport.parkNanos(this, nanos);
      }
      knownFromNanos = AWAKE;
    }
    return !lifecycle.hasReached(RunState.FINISHED);
  }
}

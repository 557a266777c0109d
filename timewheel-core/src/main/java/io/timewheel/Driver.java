package io.timewheel;

import static io.timewheel.Geometry.NEVER;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that turns the wheels. It serves one busy tick at a time across all stripes, which
 * keeps deadline order, cascades ahead of time when nothing is due, and otherwise sleeps.
 *
 * <p>No wake-up is lost. A producer first lowers its stripe's promise and then reads {@code
 * sleepingUntil}; the driver first sets {@code sleepingUntil} to "never" and then reads the
 * promises. One of them must see the other's write. The signal is a flag as well as an unpark,
 * since any lock that this thread takes may use up the permit.
 */
final class Driver implements Runnable {
  private static final long AWAKE = -1;

  private final Engine engine;
  private final String threadName;
  private final List<Alarm> alarms = new CopyOnWriteArrayList<>();
  private volatile @Nullable Thread thread;
  volatile long sleepingUntil = AWAKE;
  private volatile boolean signalled;
  private volatile boolean stopped;

  /** A field, so that what was collected before a failure is still handed on. */
  private Batch batch = new Batch();

  Driver(Engine engine, String threadName) {
    this.engine = engine;
    this.threadName = threadName;
  }

  void start(boolean daemon) {
    Thread created = new Thread(null, this, threadName, 0, false);
    created.setDaemon(daemon);
    thread = created;
    engine.threads.starting();
    try {
      created.start();
    } catch (Throwable failure) {
      engine.threads.exited();
      throw failure;
    }
  }

  void stop() {
    stopped = true;
    signal();
  }

  Alarm newAlarm(Runnable chore) {
    Alarm alarm = new Alarm(engine, chore);
    alarms.add(alarm);
    return alarm;
  }

  void wakeBy(long tick) {
    if (tick < sleepingUntil) {
      signal();
    }
  }

  @Override
  public void run() {
    engine.threads.entered();
    while (!stopped) {
      try {
        if (!work()) {
          sleep(planSleep());
        }
      } catch (Throwable failure) {
        engine.report(failure);
      }
    }
    engine.threads.left();
  }

  /** Does one round. Returns false if there was nothing to do. */
  boolean work() {
    long now = engine.currentTick();
    long due = nextDueTick();
    if (due <= now || batch.size() > 0) {
      collect(Math.min(due, now));
      yieldBeforeDraining(now);
    }
    boolean worked = due <= now || drainAhead(now);
    if (engine.dispatcher.needsDriver()) {
      engine.dispatcher.serve();
      worked = true;
    }
    ringAlarms(now);
    return worked;
  }

  /** Announces the sleep, and returns the tick at which it is to end. */
  long planSleep() {
    signalled = false;
    sleepingUntil = NEVER;
    long next = engine.dispatcher.needsDriver() ? 0 : Math.min(nextDueTick(), nextDrainTick());
    for (Alarm alarm : alarms) {
      next = Math.min(next, alarm.tick());
    }
    sleepingUntil = next;
    return next;
  }

  /** Whether the planned sleep has been called off. */
  boolean isSignalled() {
    return signalled;
  }

  long nextDueTick() {
    long next = NEVER;
    for (Stripe stripe : engine.stripes) {
      next = Math.min(next, stripe.dueTick);
    }
    return next;
  }

  /** Hands the dispatcher everything that is due at {@code tick}. */
  void collect(long tick) {
    for (Stripe stripe : engine.stripes) {
      if (stripe.dueTick <= tick) {
        stripe.expire(tick, batch);
      }
    }
    if (batch.size() > 0) {
      Batch collected = batch;
      collected.sort();
      batch = new Batch(Math.min(collected.size() + collected.size() / 4 + 1, 4096));
      engine.dispatcher.submit(collected);
    }
  }

  void ringAlarms(long now) {
    for (Alarm alarm : alarms) {
      if (alarm.isSet() && alarm.tick() <= now) {
        alarm.ring();
      }
    }
  }

  private long nextDrainTick() {
    long next = NEVER;
    for (Stripe stripe : engine.stripes) {
      next = Math.min(next, stripe.drainTick);
    }
    return next;
  }

  /** The worker just woken may be queued on this core, in the belief that the driver will sleep. */
  @SuppressWarnings("ThreadPriorityCheck")
  private void yieldBeforeDraining(long now) {
    if (nextDrainTick() <= now && !engine.dispatcher.needsDriver()) {
      Thread.yield();
    }
  }

  private boolean drainAhead(long now) {
    boolean drained = false;
    for (Stripe stripe : engine.stripes) {
      if (stripe.drainTick <= now) {
        stripe.drainAhead(now);
        drained = true;
      }
    }
    return drained;
  }

  private void sleep(long untilTick) {
    long nanos = engine.nanosUntil(untilTick);
    Thread.interrupted(); // A pending interrupt would turn every park into a spin.
    if (nanos > 0 && !signalled && !stopped) {
      LockSupport.parkNanos(this, nanos);
    }
    sleepingUntil = AWAKE;
  }

  private void signal() {
    signalled = true;
    LockSupport.unpark(thread);
  }
}

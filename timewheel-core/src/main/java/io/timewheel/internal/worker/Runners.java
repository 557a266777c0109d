package io.timewheel.internal.worker;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.timewheel.internal.stats.Failures;
import io.timewheel.internal.stripe.EngineClock;
import io.timewheel.internal.stripe.Entry;
import io.timewheel.internal.stripe.Stripes;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The {@link Runner}s of an engine, by number and by thread. */
@SuppressWarnings("ThreadLocalUsage") // A thread's runner is particular to one engine.
public final class Runners {
  private final Stripes stripes;
  private final EngineClock clock;
  private final RunHooks hooks;
  private final Failures failures;
  private final ThreadLocal<@Nullable Runner> current = new ThreadLocal<>();
  private final Map<Integer, Runner> byNumber = new ConcurrentHashMap<>();
  private final AtomicInteger lastNumber = new AtomicInteger();

  @GuardedBy("this")
  private long completedByRetired;

  Runners(Stripes stripes, EngineClock clock, RunHooks hooks, Failures failures) {
    this.stripes = stripes;
    this.clock = clock;
    this.hooks = hooks;
    this.failures = failures;
  }

  /** Creates a runner, which must be {@linkplain #retire retired} in the end. */
  public Runner create() {
    while (true) {
      Runner runner = new Runner(stripes, clock, hooks, failures, lastNumber.incrementAndGet());
      if (byNumber.putIfAbsent(runner.number(), runner) == null) {
        return runner;
      }
    }
  }

  /** Makes a runner the calling thread's. */
  public void enter(Runner runner) {
    current.set(runner);
    runner.thread = Thread.currentThread();
  }

  /** The calling thread's runner, or null if the engine does not know this thread. */
  public @Nullable Runner current() {
    return current.get();
  }

  public void retire(Runner runner) {
    if (runner.thread == Thread.currentThread()) {
      current.remove();
    }
    synchronized (this) {
      if (byNumber.remove(runner.number(), runner)) {
        completedByRetired += runner.completed();
      }
    }
  }

  /** The entries that are reserved or running. */
  public List<Entry> entries() {
    return byNumber.values().stream().flatMap(runner -> Stream.ofNullable(runner.entry())).toList();
  }

  /** The number of runs that have ended. */
  public synchronized long completedCount() {
    return completedByRetired + byNumber.values().stream().mapToLong(Runner::completed).sum();
  }

  /** When the oldest of the runs in progress began, or {@link Geometry#NEVER}. */
  public long oldestStartNanos() {
    return byNumber.values().stream().mapToLong(Runner::startedNanos).min().orElse(NEVER);
  }

  public @Nullable Thread threadOf(int number) {
    Runner runner = byNumber.get(number);
    return runner == null ? null : runner.thread;
  }
}

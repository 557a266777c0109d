package io.timewheel.adapter;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.TimeSource;
import io.timewheel.Timeout;
import io.timewheel.WheelTimer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * A Reactor {@link Scheduler} on a {@link WheelTimer}, for operators such as {@code timeout} and
 * {@code delay}. Tasks run on the timer's threads, and should not block. Thread-safe.
 *
 * <p>It behaves as {@link Schedulers#parallel()} does, with these differences:
 *
 * <ul>
 *   <li>Disposing never interrupts a running task, and a disposed scheduler cannot be restarted.
 *   <li>{@link #disposeGracefully} does not wait for tasks that are not yet due.
 *   <li>A worker's tasks run in order and one at a time, but not always on the same thread.
 *   <li>{@code block()} in a task is not refused, and holds up the tasks behind it.
 *   <li>The timer's limit applies. A periodic task whose next run is refused ends, and the refusal
 *       is reported as its failure.
 * </ul>
 *
 * <p>Periods and the order of a worker's tasks follow the system's time, so the timer should too.
 * To test in virtual time, use Reactor's {@code VirtualTimeScheduler}.
 */
public final class ReactorScheduler implements Scheduler {
  /** Runs a task in place. It is the only public way to Reactor's handling of a task's failure. */
  private static final Scheduler IN_PLACE = Schedulers.fromExecutor(Runnable::run);

  private final WheelTimer wheel;
  private final TimeSource time;

  /** Completes once disposal has no more due tasks to start. */
  private final CompletableFuture<@Nullable Void> drained = new CompletableFuture<>();

  /** New tasks are refused. */
  private volatile boolean disposed;

  /** Tasks that are due are dropped too. */
  private volatile boolean stopped;

  /** Takes over a timer, which {@link #dispose} closes. */
  public ReactorScheduler(WheelTimer timer) {
    this(timer, System::nanoTime);
  }

  ReactorScheduler(WheelTimer timer, TimeSource time) {
    this.wheel = requireNonNull(timer, "timer");
    this.time = time;
  }

  @Override
  public Disposable schedule(Runnable task) {
    return schedule(task, 0, NANOSECONDS);
  }

  @Override
  public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
    OneShot oneShot = new OneShot(decorate(task));
    oneShot.scheduled = submit(oneShot, unit.toNanos(delay));
    return oneShot;
  }

  @Override
  public Disposable schedulePeriodically(
      Runnable task, long initialDelay, long period, TimeUnit unit) {
    return createWorker().schedulePeriodically(task, initialDelay, period, unit);
  }

  @Override
  public Worker createWorker() {
    return new ReactorWorker(this, time);
  }

  @Override
  public void init() {
    if (disposed) {
      throw new IllegalStateException("A disposed scheduler cannot be initialized");
    }
  }

  @Override
  public boolean isDisposed() {
    return disposed;
  }

  /** Refuses new tasks, drops those that have not started, and stops the timer. Does not wait. */
  @Override
  public void dispose() {
    disposed = true;
    stopped = true;
    wheel.stop();
    drained.complete(null);
  }

  /**
   * On subscription, refuses new tasks, runs those that are already due and drops the others.
   * Completes when the last has ended and the timer is closed.
   */
  @Override
  public Mono<Void> disposeGracefully() {
    return Mono.defer(
        () -> {
          disposed = true;
          try {
            wheel.schedule(() -> drained.complete(null), 0, NANOSECONDS);
          } catch (RejectedExecutionException closedOrFull) {
            drained.complete(null);
          }
          // Closing waits for the timer's threads, so it needs one of its own.
          Executor newThread = close -> new Thread(close, "timewheel-dispose").start();
          return Mono.fromFuture(drained.thenRunAsync(wheel::close, newThread), true);
        });
  }

  boolean isStopped() {
    return stopped;
  }

  Timeout submit(Runnable task, long delayNanos) {
    if (disposed) {
      throw Exceptions.failWithRejected();
    }
    return wheel.schedule(task, delayNanos, NANOSECONDS);
  }

  static Runnable decorate(Runnable task) {
    return Schedulers.onSchedule(requireNonNull(task, "task"));
  }

  static void runReportingFailure(Runnable task) {
    try {
      task.run();
    } catch (Throwable failure) {
      report(failure);
    }
  }

  /** Tells the thread's uncaught exception handler and the {@code onHandleError} hooks. */
  static void report(Throwable failure) {
    try {
      IN_PLACE.schedule(
          () -> {
            throw Exceptions.propagate(failure);
          });
    } catch (RuntimeException handlerFailed) {
      // Ignored, as on Reactor's own schedulers, so that the tasks behind this one still run.
    }
  }

  /** Both the caller's handle and the wheel's task. */
  private static final class OneShot implements Runnable, Disposable {
    private final Runnable task;
    private volatile boolean over;

    /** Set before the handle is returned. */
    @Nullable Timeout scheduled;

    OneShot(Runnable task) {
      this.task = task;
    }

    @Override
    public void run() {
      if (!over) {
        runReportingFailure(task);
        over = true;
      }
    }

    @Override
    public void dispose() {
      over = true;
      if (scheduled != null) {
        scheduled.cancel();
      }
    }

    @Override
    public boolean isDisposed() {
      return over;
    }
  }
}

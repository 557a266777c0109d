package io.timewheel;

import io.timewheel.internal.worker.Engine;
import io.timewheel.internal.worker.RunState;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;

/** A timer whose real driver is stepped by the test, on a clock that the test sets. */
final class SteppedTimer {
  final AtomicLong clock;
  final List<Throwable> reported = new CopyOnWriteArrayList<>();
  final WheelTimer timer;
  final Engine engine;
  private final long origin;
  int wakeUps;

  SteppedTimer(long nanoTime, UnaryOperator<WheelTimer.Builder> settings) {
    origin = nanoTime;
    clock = new AtomicLong(nanoTime);
    var builder =
        WheelTimer.builder()
            .timeSource(clock::get)
            .executor(Runnable::run)
            .errorHandler(reported::add);
    timer = settings.apply(builder).build();
    engine = timer.engine;
    engine.advanceTo(RunState.RUNNING); // So that no thread is started.
  }

  SteppedTimer() {
    this(0, builder -> builder);
  }

  long now() {
    return clock.get() - origin;
  }

  /** Lets time pass with the driver stuck. */
  void stall(long nanos) {
    clock.addAndGet(nanos);
  }

  /** Lets time pass, waking the driver only when it asks to be woken. */
  void pass(long nanos) {
    long end = now() + nanos;
    while (true) {
      work();
      long sleep = engine.driver().planSleep() - now();
      if (sleep > end - now()) {
        stall(end - now());
        return;
      }
      stall(Math.max(0, sleep));
      wakeUps++;
    }
  }

  void work() {
    boolean more = true;
    while (more) {
      more = engine.driver().work();
    }
  }
}

package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * What a nearly idle scheduler costs for each run. It counts the threads that start after this
 * object is made, because the process's CPU would mostly be the compiler's work on start-up code.
 */
final class ThreadCost {
  private final Set<Path> others;

  ThreadCost() throws IOException {
    others = Machine.threads();
  }

  void measure(int seconds, LongSupplier runCount) throws IOException, InterruptedException {
    Set<Path> own = Machine.threads();
    own.removeAll(others);
    long cpuNanos = Machine.threadCpuNanos(own);
    long wakeUps = Machine.wakeUps(own);
    long runsBefore = runCount.getAsLong();
    SECONDS.sleep(seconds);
    double runs = (double) (runCount.getAsLong() - runsBefore);
    Scenario.figure("CPU per run, us", (Machine.threadCpuNanos(own) - cpuNanos) / 1e3 / runs);
    Scenario.figure("wake-ups per run", (Machine.wakeUps(own) - wakeUps) / runs);
  }
}

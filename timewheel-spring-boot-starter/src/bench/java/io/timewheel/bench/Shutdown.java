package io.timewheel.bench;

/** Shutting down with timers pending. It happens once in a JVM, so it is measured cold. */
final class Shutdown {
  private Shutdown() {}

  static void measure(String subject, int pending) throws Exception {
    Subject timer = Subject.named(subject);
    Operations.fill(timer, new Object[pending]);
    System.gc();
    long cpuNanos = Machine.cpuNanos();
    long startNanos = System.nanoTime();
    timer.close();
    Scenario.figure("time, ms", (System.nanoTime() - startNanos) / 1e6);
    Scenario.figure("CPU, ms", (Machine.cpuNanos() - cpuNanos) / 1e6);
  }
}

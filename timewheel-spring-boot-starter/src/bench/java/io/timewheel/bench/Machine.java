package io.timewheel.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the benchmarks read from the JVM and from Linux. */
final class Machine {
  private static final List<GarbageCollectorMXBean> COLLECTORS =
      ManagementFactory.getGarbageCollectorMXBeans();
  private static final com.sun.management.OperatingSystemMXBean SYSTEM =
      (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

  private Machine() {}

  /** Of the whole process: timer threads and the collector too. */
  static long cpuNanos() {
    return SYSTEM.getProcessCpuTime();
  }

  static long collectorPauseMillis() {
    long total = 0;
    for (GarbageCollectorMXBean collector : COLLECTORS) {
      total += collector.getCollectionTime();
    }
    return total;
  }

  static long liveBytes() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  /** The operating system's threads of this process, apart from the compiler's and collector's. */
  static Set<Path> threads() throws IOException {
    try (Stream<Path> tasks = Files.list(Path.of("/proc/self/task"))) {
      return tasks
          .filter(task -> !nameOf(task).matches("(C1|C2|GC|G1) .*"))
          .collect(Collectors.toSet());
    }
  }

  static String nameOf(Path thread) {
    return read(thread.resolve("comm")).strip();
  }

  static long threadCpuNanos(Set<Path> threads) {
    return schedulerStatistic(threads, 0);
  }

  /** How often the threads have been put on a processor. */
  static long wakeUps(Set<Path> threads) {
    return schedulerStatistic(threads, 2);
  }

  private static long schedulerStatistic(Set<Path> threads, int column) {
    return threads.stream()
        .map(thread -> read(thread.resolve("schedstat")).strip())
        .filter(line -> !line.isEmpty())
        .mapToLong(line -> Long.parseLong(line.split(" ", -1)[column]))
        .sum();
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (java.nio.file.NoSuchFileException threadHasEnded) {
      return "";
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

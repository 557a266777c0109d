package io.timewheel.spring;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Runs programs in JVMs of their own, and helps them to fill their heaps. */
abstract class InSmallHeap {
  @TempDir Path directory;

  String run(String options, Class<?> main, String... arguments) throws Exception {
    try (var app = ChildJvm.start(directory, List.of(options.split(" ", -1)), main, arguments)) {
      return app.finish();
    }
  }

  static long figure(String output, String name) {
    return output
        .lines()
        .filter(line -> line.startsWith(name + " "))
        .mapToLong(line -> Long.parseLong(line.substring(name.length() + 1)))
        .findFirst()
        .orElseThrow(() -> new AssertionError(output));
  }

  static ThreadPoolTaskScheduler scheduler(String name) {
    var scheduler =
        name.equals("spring") ? new ThreadPoolTaskScheduler() : new TimeWheelScheduler();
    scheduler.setDaemon(true);
    scheduler.initialize();
    return scheduler;
  }

  static long liveBytes() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  static List<byte[]> fillTo(double share) {
    long missing = (long) (Runtime.getRuntime().maxMemory() * share) - liveBytes();
    return Stream.generate(() -> new byte[4080]).limit(Math.max(0, missing / 4096)).toList();
  }
}

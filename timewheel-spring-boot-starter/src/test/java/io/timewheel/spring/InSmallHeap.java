package io.timewheel.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
    // Another thread's dying words may stand before it on the line.
    Matcher found = Pattern.compile(Pattern.quote(name) + " (\\d+)").matcher(output);
    assertThat(found.find()).as("%s in %s", name, output).isTrue();
    return Long.parseLong(found.group(1));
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

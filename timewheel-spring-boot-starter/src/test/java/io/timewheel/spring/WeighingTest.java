package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.TaskScheduler;

/** Weighing a task can load a class, and a class loader can wait for a thread that schedules. */
class WeighingTest extends InSmallHeap {
  @Test
  void othersCanScheduleWhileAClassIsLoaded() throws Exception {
    assertThat(run("-Xmx128m -XX:+UseG1GC", SlowLoader.class)).contains("scheduled meanwhile");
  }

  public static final class Part {}

  public static final class Task implements Runnable {
    public Part notLoadedYet;

    @Override
    public void run() {}
  }

  static class SlowLoader {
    public static void main(String[] args) throws Exception {
      TaskScheduler scheduler = scheduler("wheel");
      Instant later = Instant.now().plusSeconds(3600);
      Runnable scheduleMany =
          () -> IntStream.range(0, 100).forEach(i -> scheduler.schedule(() -> {}, later));
      URL[] path = {Task.class.getProtectionDomain().getCodeSource().getLocation()};
      var loader =
          new URLClassLoader(path, null) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
              if (name.endsWith("Part")) {
                CompletableFuture.runAsync(scheduleMany).orTimeout(30, SECONDS).join();
                System.out.println("scheduled meanwhile");
              }
              return super.findClass(name);
            }
          };
      List<List<byte[]>> cache = new ArrayList<>();
      for (int percent = 20; percent <= 70; percent++) {
        cache.add(fillTo(percent / 100.0));
        scheduler.schedule(() -> {}, later);
      }
      for (int i = 0; i < 20; i++) {
        Object task = loader.loadClass(Task.class.getName()).getConstructor().newInstance();
        scheduler.schedule((Runnable) task, later);
      }
      System.out.println("beside " + cache.size());
    }
  }
}

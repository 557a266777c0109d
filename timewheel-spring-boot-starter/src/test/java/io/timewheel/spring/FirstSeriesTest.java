package io.timewheel.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.ManualTime;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.Task;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/** The JVM's first series has classes to load. The time that this takes must not make it late. */
class FirstSeriesTest {
  private static final String STARTER = "io.timewheel.spring.";

  private final ManualTime time = new ManualTime();
  private final List<Instant> runs = new ArrayList<>();

  public void run() {
    runs.add(time.clock().instant());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRateKeepsToItsStartTimeHoweverLongItTakesToSetUp(boolean job) throws Exception {
    Runnable task =
        job ? new Task(new ScheduledMethodRunnable(this, "run")).getRunnable() : this::run;
    try (var loader = new SlowLoader()) {
      Class<?> type = loader.loadClass(TimeWheelScheduler.class.getName());
      var scheduler = (ThreadPoolTaskScheduler) type.getConstructor().newInstance();
      type.getMethod("setManualTime", ManualTime.class).invoke(scheduler, time);
      scheduler.initialize();
      Instant called = time.clock().instant();
      Instant start = called.plusSeconds(10);

      scheduler.scheduleAtFixedRate(task, start, Duration.ofSeconds(10));
      assertThat(time.clock().instant()).isAfter(called);
      time.advance(Duration.ofSeconds(25));
      assertThat(runs).containsExactly(start, start.plusSeconds(10));
      scheduler.destroy();
    }
  }

  /** Loads the starter afresh. Until the first run is near, each class takes a millisecond. */
  private final class SlowLoader extends URLClassLoader {
    SlowLoader() {
      super(
          new URL[] {TimeWheelScheduler.class.getProtectionDomain().getCodeSource().getLocation()},
          FirstSeriesTest.class.getClassLoader());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (!name.startsWith(STARTER)) {
        return super.loadClass(name, resolve);
      }
      Class<?> loaded = findLoadedClass(name);
      if (loaded == null && time.nanoTime() < Duration.ofSeconds(5).toNanos()) {
        time.stall(Duration.ofMillis(1));
      }
      return loaded != null ? loaded : findClass(name);
    }
  }
}

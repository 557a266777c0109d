package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import org.springframework.util.Assert;

/** What a timer costs while nothing happens. */
final class Footprint {
  private Footprint() {}

  static void memory(String subject, int count) throws Exception {
    Subject timer = Subject.named(subject);
    Object[] handles = new Object[count];
    timer.cancel(timer.schedule(Subject.Task.NOTHING, HOURS.toNanos(1)));
    settledBytes();
    long empty = settledBytes();
    Operations.fill(timer, handles);
    long full = settledBytes();
    for (int i = 0; i < count; i++) {
      timer.cancel(handles[i]);
      handles[i] = null;
    }
    long after = settledBytes();
    Scenario.figure("bytes", (double) (full - empty) / count);
    Scenario.figure("bytes after cancel", (double) Math.max(0, after - empty) / count);
    // These uses also keep the array and the timer alive through the last measurement.
    Assert.state(Arrays.stream(handles).allMatch(Objects::isNull), "A handle was kept");
    timer.close();
  }

  static void idle(String subject) throws IOException, InterruptedException {
    Set<Path> others = Machine.threads();
    Subject.named(subject).schedule(Subject.Task.NOTHING, HOURS.toNanos(1));
    SECONDS.sleep(1);
    Set<Path> own = Machine.threads();
    // The scraping thread stands for Prometheus, which is not the scheduler.
    own.removeIf(thread -> others.contains(thread) || Machine.nameOf(thread).equals("scraper"));
    Assert.state(!own.isEmpty(), "The timer has no thread to watch");
    long before = Machine.wakeUps(own);
    SECONDS.sleep(4);
    Scenario.figure("wake-ups/s", (Machine.wakeUps(own) - before) / 4.0);
  }

  /** Gives timers that work on their own thread the time to finish. */
  private static long settledBytes() throws InterruptedException {
    MILLISECONDS.sleep(500);
    return Machine.liveBytes();
  }
}

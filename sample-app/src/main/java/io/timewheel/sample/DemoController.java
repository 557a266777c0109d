package io.timewheel.sample;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.http.HttpStatus;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Fills the wheel with timers that do nothing, so that its page has something to show. */
@RestController
class DemoController {
  private static final int MOST = 1_000_000;
  private static final Duration FARTHEST = Duration.ofDays(30);

  private final Semaphore room = new Semaphore(MOST);
  private final Runnable timer = room::release;
  private final TaskScheduler scheduler;

  record Added(int added) {}

  DemoController(TaskScheduler scheduler) {
    this.scheduler = scheduler;
  }

  @PostMapping("/demo/timers")
  Added add(@RequestParam(defaultValue = "" + MOST) int count) {
    if (count < 1 || count > MOST) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST, "count must be from 1 to " + MOST + ", but is " + count);
    }
    if (!room.tryAcquire(count)) {
      throw new ResponseStatusException(
          HttpStatus.CONFLICT,
          "There is room for " + room.availablePermits() + " more demonstration timers");
    }
    int added = 0;
    try {
      Instant now = scheduler.getClock().instant();
      for (; added < count; added++) {
        var unused = scheduler.schedule(timer, now.plusMillis(randomDelayMillis()));
      }
    } finally {
      room.release(count - added);
    }
    return new Added(added);
  }

  /** From ten seconds to a month, with as many timers in each order of magnitude. */
  private static long randomDelayMillis() {
    return (long)
        Math.exp(
            ThreadLocalRandom.current()
                .nextDouble(Math.log(10_000), Math.log((double) FARTHEST.toMillis())));
  }
}

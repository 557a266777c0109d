package io.timewheel.sample;

import io.timewheel.spring.durable.DurableRun;
import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimers;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Shows the history of the nightly clean-up, and runs it on request. */
@RestController
@RequestMapping("/clean-up/runs")
class CleanUpController {
  private final DurableTimers timers;

  CleanUpController(DurableTimers timers) {
    this.timers = timers;
  }

  @GetMapping
  List<DurableRun> latest() {
    return timers.history(Housekeeping.CLEAN_UP, 10);
  }

  @PostMapping
  @ResponseStatus(HttpStatus.ACCEPTED)
  void runNow() {
    timers.runNow(Housekeeping.CLEAN_UP, DurableScheduled.KEY);
  }
}

package io.timewheel.sample;

import io.timewheel.KeyedTimers;
import io.timewheel.spring.TimeWheelScheduler;
import java.time.Duration;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Sessions that end after five idle minutes: one keyed timer each, moved by every request. */
@RestController
@RequestMapping("/sessions")
class SessionController {
  private static final Logger log = LoggerFactory.getLogger(SessionController.class);
  private static final Duration IDLE = Duration.ofMinutes(5);

  private final KeyedTimers<UUID> timeouts;

  record Session(UUID id, Duration endsIn) {}

  SessionController(TimeWheelScheduler scheduler) {
    this.timeouts = scheduler.keyed("sessions", id -> log.info("A session has timed out"));
  }

  @PostMapping
  @ResponseStatus(HttpStatus.CREATED)
  Session open() {
    UUID id = UUID.randomUUID();
    timeouts.schedule(id, IDLE);
    return new Session(id, IDLE);
  }

  /** Checks and postpones in one step, so that a session that has just ended stays ended. */
  @PostMapping("/{id}/touch")
  Session touch(@PathVariable UUID id) {
    if (!timeouts.scheduleIfPresent(id, IDLE)) {
      throw noSession(id);
    }
    return new Session(id, IDLE);
  }

  @GetMapping("/{id}")
  Session find(@PathVariable UUID id) {
    return timeouts
        .remaining(id)
        .map(left -> new Session(id, left))
        .orElseThrow(() -> noSession(id));
  }

  private static ResponseStatusException noSession(UUID id) {
    return new ResponseStatusException(HttpStatus.NOT_FOUND, "There is no session " + id);
  }
}

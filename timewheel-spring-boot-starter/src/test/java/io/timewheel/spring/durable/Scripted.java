package io.timewheel.spring.durable;

import io.timewheel.ManualTime;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.event.EventListener;

/** Handles "job": notes each attempt, and then does what the test says. */
class Scripted {
  interface Script {
    void run(String key, DurableAttempt attempt) throws Exception;
  }

  record Call(String key, String payload, DurableAttempt attempt, Instant at) {}

  /** The same on manual time, which starts at {@link #START}. */
  @EnableManualTime(start = "2027-03-01T00:00:00Z")
  static class OnManualTime extends Scripted {}

  static final Instant START = Instant.parse("2027-03-01T00:00:00Z");

  final List<Call> calls = new CopyOnWriteArrayList<>();
  final List<DurableTimer> parked = new CopyOnWriteArrayList<>();
  volatile Script then = (key, attempt) -> {};

  @Autowired(required = false)
  private ManualTime time;

  @DurableHandler("job")
  void handle(String key, String payload, DurableAttempt attempt) throws Exception {
    calls.add(
        new Call(key, payload, attempt, time == null ? Instant.now() : time.clock().instant()));
    then.run(key, attempt);
  }

  @EventListener
  void on(TimerParkedEvent event) {
    parked.add(event.timer());
  }

  void alwaysThrow(RuntimeException failure) {
    then =
        (key, attempt) -> {
          throw failure;
        };
  }

  /** When each call came, in seconds of manual time. */
  List<Long> seconds() {
    return calls.stream().map(call -> Duration.between(START, call.at()).toSeconds()).toList();
  }
}

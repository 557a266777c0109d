package io.timewheel.spring.durable;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;

/** The real time, until a test shifts or stops it. */
class TestClock implements InstantSource {
  private volatile InstantSource source = InstantSource.system();

  void shift(Duration offset) {
    source = InstantSource.offset(InstantSource.system(), offset);
  }

  void stopAt(Instant time) {
    source = InstantSource.fixed(time);
  }

  @Override
  public Instant instant() {
    return source.instant();
  }
}

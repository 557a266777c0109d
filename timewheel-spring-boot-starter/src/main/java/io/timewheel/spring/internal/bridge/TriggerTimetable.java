package io.timewheel.spring.internal.bridge;

import io.timewheel.Timetable;
import java.time.Clock;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.TriggerContext;

/** A Spring {@link Trigger} as a {@link Timetable}, and the context that the trigger is given. */
final class TriggerTimetable implements Timetable, TriggerContext {
  private final Trigger trigger;
  private final Clock clock;
  private volatile @Nullable Instant lastScheduled;
  private volatile @Nullable Instant lastStarted;
  private volatile @Nullable Instant lastFinished;

  TriggerTimetable(Trigger trigger, Clock clock) {
    this.trigger = trigger;
    this.clock = clock;
  }

  @Override
  public @Nullable Instant first() {
    return trigger.nextExecution(this);
  }

  @Override
  public @Nullable Instant next(Instant scheduled, Instant started, Instant finished) {
    lastScheduled = scheduled;
    lastStarted = started;
    lastFinished = finished;
    return trigger.nextExecution(this);
  }

  @Override
  public Clock getClock() {
    return clock;
  }

  @Override
  public @Nullable Instant lastScheduledExecution() {
    return lastScheduled;
  }

  @Override
  public @Nullable Instant lastActualExecution() {
    return lastStarted;
  }

  @Override
  public @Nullable Instant lastCompletion() {
    return lastFinished;
  }
}

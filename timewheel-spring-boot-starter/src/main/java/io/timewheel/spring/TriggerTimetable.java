package io.timewheel.spring;

import io.timewheel.Timetable;
import java.time.Clock;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** A Spring {@link Trigger} as a {@link Timetable}. */
final class TriggerTimetable implements Timetable {
  private final Trigger trigger;
  private final SimpleTriggerContext context;

  TriggerTimetable(Trigger trigger, Clock clock) {
    this.trigger = trigger;
    this.context = new SimpleTriggerContext(clock);
  }

  @Override
  public @Nullable Instant first() {
    return trigger.nextExecution(context);
  }

  @Override
  public @Nullable Instant next(Instant scheduled, Instant started, Instant finished) {
    context.update(scheduled, started, finished);
    return trigger.nextExecution(context);
  }
}

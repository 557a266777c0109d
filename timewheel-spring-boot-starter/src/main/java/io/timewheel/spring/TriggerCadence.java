package io.timewheel.spring;

import io.timewheel.Timetable;
import io.timewheel.WheelScheduledExecutor;
import java.time.Clock;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;

/** The times of a Spring {@link Trigger}, on the scheduler's wall clock. */
final class TriggerCadence implements Cadence {
  private final Trigger trigger;
  private final Clock clock;
  private final Timetables timetables;
  private final String description;

  TriggerCadence(Trigger trigger, Clock clock, Timetables timetables) {
    this.trigger = trigger;
    this.clock = clock;
    this.timetables = timetables;
    this.description =
        trigger instanceof CronTrigger cron
            ? "cron " + cron.getExpression()
            : "trigger " + trigger.getClass().getName().replaceFirst("\\$\\$Lambda.*", " (lambda)");
  }

  /** A PeriodicTrigger states a delay or a rate, which setting the wall clock must not change. */
  static boolean followsClock(Trigger trigger) {
    return !(trigger instanceof PeriodicTrigger);
  }

  @Override
  public String description() {
    return description;
  }

  @Override
  public Clock clock() {
    return clock;
  }

  @Override
  public Timetable newTimetable() {
    return timetables.of(trigger, clock);
  }

  @Override
  public boolean hasFixedTimes() {
    return trigger.getClass() == CronTrigger.class;
  }

  @Override
  public boolean isPeriodic() {
    return false;
  }

  @Override
  public @Nullable ScheduledFuture<?> start(
      WheelScheduledExecutor executor, Runnable task, JitteredTimes times) {
    return executor.schedule(task, times, clock, followsClock(trigger));
  }

  @Override
  public boolean asksForEachTime(JitteredTimes times) {
    return true;
  }

  /** Any other trigger than a plain cron may have changed its mind, even if it is equal. */
  @Override
  public boolean isSameRuleAs(Cadence other) {
    return other instanceof TriggerCadence that
        && hasFixedTimes()
        && that.hasFixedTimes()
        && trigger.equals(that.trigger);
  }
}

package io.timewheel.spring.internal.job;

import io.timewheel.Timetable;
import io.timewheel.WheelScheduledExecutor;
import io.timewheel.spring.internal.bridge.Timetables;
import java.time.Clock;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;

/** The times of a Spring {@link Trigger}, on the scheduler's wall clock. */
final class TriggerRule implements ScheduleRule {
  private final Trigger trigger;
  private final Clock clock;
  private final Timetables timetables;
  private final @Nullable String zone;

  /** The zone is that of a cron, if it is known, and only goes into the description. */
  TriggerRule(Trigger trigger, @Nullable String zone, Clock clock, Timetables timetables) {
    this.trigger = trigger;
    this.clock = clock;
    this.timetables = timetables;
    this.zone = zone;
  }

  /** A PeriodicTrigger states a delay or a rate, which setting the wall clock must not change. */
  static boolean followsClock(Trigger trigger) {
    return !(trigger instanceof PeriodicTrigger);
  }

  @Override
  public String description() {
    return trigger instanceof CronTrigger cron
        ? "cron " + cron.getExpression() + (zone == null ? "" : " in " + zone)
        : "trigger " + trigger.getClass().getName().replaceFirst("\\$\\$Lambda.*", " (lambda)");
  }

  @Override
  public Instant startOf(JobRun run) {
    return run.started;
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
  public boolean usesTimetable(JitteredTimes times) {
    return true;
  }

  /** Any other trigger than a plain cron may have changed its mind, even if it is equal. */
  @Override
  public boolean isSameAs(ScheduleRule other) {
    return other instanceof TriggerRule that
        && hasFixedTimes()
        && that.hasFixedTimes()
        && Timetables.isSame(trigger, that.trigger);
  }
}

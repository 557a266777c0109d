package io.timewheel.spring.internal.bridge;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.timewheel.Timetable;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.CronTrigger;

/**
 * Turns triggers into timetables. Series with the same cron expression share one, which remembers
 * its last answer: working out a cron time costs more than all the rest of a run.
 */
public final class Timetables {
  private static final int SLOTS = 256;

  /** Spring 6 calls two triggers equal whatever their zones. */
  private static final boolean EQUALS_KNOWS_ZONES =
      !new CronTrigger("@daily", ZoneOffset.MIN).equals(new CronTrigger("@daily", ZoneOffset.MAX));

  /** Recently seen expressions, by hash. Series that use an evicted one keep it. */
  private final AtomicReferenceArray<@Nullable SharedCron> recent =
      new AtomicReferenceArray<>(SLOTS);

  public Timetable of(Trigger trigger, Clock clock) {
    // A subclass may count from some other time than the end of the last run.
    if (trigger.getClass() != CronTrigger.class) {
      return new TriggerTimetable(trigger, clock);
    }
    int hash = trigger.hashCode();
    int slot = (hash ^ hash >>> 8 ^ hash >>> 16) & (SLOTS - 1);
    SharedCron shared = recent.get(slot);
    if (shared == null || !shared.clock.equals(clock) || !isSame(shared.trigger, trigger)) {
      shared = new SharedCron(trigger, clock);
      recent.set(slot, shared);
    }
    return shared;
  }

  /** Whether two cron triggers are known to give the same times. */
  @SuppressWarnings("ReferenceEquality")
  public static boolean isSame(Trigger a, Trigger b) {
    return a == b || (EQUALS_KNOWS_ZONES && a.equals(b));
  }

  /**
   * A cron expression counts in whole seconds, so all the times in one second have one next time.
   */
  private static final class SharedCron implements Timetable {
    final Trigger trigger;
    final Clock clock;

    @GuardedBy("this")
    private long askedEpochSecond = Long.MIN_VALUE;

    @GuardedBy("this")
    private @Nullable Instant answer;

    SharedCron(Trigger trigger, Clock clock) {
      this.trigger = trigger;
      this.clock = clock;
    }

    @Override
    public @Nullable Instant first() {
      Instant now = clock.instant();
      return next(now, now, now);
    }

    @Override
    public synchronized @Nullable Instant next(
        Instant scheduled, Instant started, Instant finished) {
      long second = Math.max(scheduled.getEpochSecond(), finished.getEpochSecond());
      if (second != askedEpochSecond) {
        answer = new TriggerTimetable(trigger, clock).next(scheduled, started, finished);
        askedEpochSecond = second;
      }
      return answer;
    }
  }
}

package io.timewheel.internal.engine;

import static io.timewheel.internal.wheel.Geometry.NEVER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.timewheel.internal.wheel.Census;
import io.timewheel.internal.wheel.Geometry;
import io.timewheel.internal.wheel.Wheel;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All the stripes of an engine, seen as one wheel. There is no central queue: a due entry stays in
 * its stripe, and whoever wants the next one takes it from the stripe with the earliest bound.
 *
 * <p>A tick's entries become due together, in every stripe, at the latest of their deadlines. So a
 * lone timer is not held back at all, and a crowd shares one wake-up.
 */
public final class Stripes {
  /** Generous: the time allowed for cascading one timer when deciding how early to begin. */
  private static final long NANOS_PER_MOVE = 500;

  private final Stripe[] stripes;
  private final EngineClock clock;
  private final PendingLimit limit;
  private final Bounds filed;
  private final Bounds due;
  private final Bounds cascade;

  /** The end of the last tick expired. A timer filed in that tick since is not held back. */
  private volatile long expiredUntilNanos = -1;

  Stripes(EngineConfig config, EngineClock clock, Lifecycle lifecycle, Wakeups wakeups) {
    int count = config.stripes();
    this.clock = clock;
    this.filed = new Bounds(count);
    this.due = new Bounds(count);
    this.cascade = new Bounds(count);
    this.stripes = new Stripe[count];
    this.limit = new PendingLimit(config.maxPending(), stripes, new JvmHeap());
    var shared =
        new Stripe.Shared(clock, lifecycle, limit, new Congestion(), wakeups, filed, due, cascade);
    long movesPerTick = Math.max(1, config.tickNanos() / NANOS_PER_MOVE / count);
    // With a short tick, one revolution passes too quickly to cascade millions of timers in it.
    int revolutions = config.tickNanos() < MILLISECONDS.toNanos(1) ? 16 : 2;
    Arrays.setAll(
        stripes,
        i -> new Stripe(shared, i, new Wheel(0, config.tickNanos(), movesPerTick, revolutions)));
  }

  public PendingLimit limit() {
    return limit;
  }

  /** No entry in a slot is due before this. */
  public long filedFromNanos() {
    return filed.min();
  }

  /** No entry in a due queue has a deadline before this. */
  public long dueFromNanos() {
    return due.min();
  }

  /** As {@link #dueFromNanos}, but exact, at the cost of taking locks. */
  public long firstDueNanos() {
    long first = NEVER;
    for (long rest = due.used(); rest != 0; rest &= rest - 1) {
      int i = Long.numberOfTrailingZeros(rest);
      if (due.get(i) < first) {
        first = Math.min(first, stripes[i].firstDueNanos());
      }
    }
    return first;
  }

  /** The stripe with the entry to run next, expiring ticks as needed. Null if nothing is due. */
  @Nullable Stripe withFirstDue(long nowNanos) {
    while (true) {
      // In this order, because an entry passes from the first bound to the second.
      long filedNanos = filed.min();
      int first = due.indexOfMin();
      long dueNanos = due.get(first);
      if (dueNanos <= nowNanos) {
        if (filedNanos > dueNanos || !expireIfEnded(filedNanos, nowNanos)) {
          return stripes[first];
        }
      } else if (dueNanos != due.min()) {
        Thread.onSpinWait(); // Another thread took that entry between the two reads.
      } else if (filedNanos > nowNanos
          || !(expireIfEnded(filedNanos, nowNanos) || expireIfAllDue(filedNanos, nowNanos))) {
        return null;
      }
    }
  }

  /**
   * The last deadline that a stripe from {@link #withFirstDue} may serve before the others are
   * looked at again.
   */
  long endOfTurn(Stripe first, long nowNanos) {
    long filedNanos = filed.min();
    long lastNanos = Math.min(nowNanos, due.minExcept(first.index));
    boolean filedComesFirst = filedNanos <= lastNanos && isOver(clock.tickOf(filedNanos), nowNanos);
    return filedComesFirst ? filedNanos - 1 : lastNanos;
  }

  /** Expires the first occupied tick if it has ended. Returns whether it had. */
  public boolean expireEndedTick(long nowNanos) {
    return expireIfEnded(filed.min(), nowNanos);
  }

  /** Makes everything up to the end of a tick due, whatever the time. */
  public void expire(long tick) {
    long endNanos = clock.endOf(tick);
    expiredUntilNanos = endNanos;
    for (long rest = filed.used(); rest != 0; rest &= rest - 1) {
      int i = Long.numberOfTrailingZeros(rest);
      if (filed.get(i) <= endNanos) {
        stripes[i].expire(tick);
      }
    }
  }

  /** Undoes {@link #expire} for a tick that time has stopped short of, and opens far slots. */
  public void settleAt(long nowNanos) {
    expiredUntilNanos = -1;
    for (Stripe stripe : stripes) {
      stripe.putBack(nowNanos);
      stripe.open(clock.lastEndedTick(nowNanos));
    }
  }

  /** When {@link #withFirstDue} will next find something. */
  public long nextWakeNanos() {
    long visitNanos = visitAfter(-1);
    return Math.min(visitNanos, due.min());
  }

  /** A guess at the wake-up after the one at the given time. It is never needed to be right. */
  public long wakeAfter(long wakeNanos) {
    return wakeNanos == NEVER ? NEVER : visitAfter(clock.tickOf(wakeNanos));
  }

  /**
   * The earliest deadline that a thread sleeping until {@code wakeNanos} knows of. A producer must
   * wake it for an earlier one. Never more than a tick before the wake-up, even if a producer has
   * just got in between.
   */
  public long knownFromNanos(long wakeNanos) {
    if (wakeNanos == NEVER) {
      return NEVER;
    }
    long tickStartNanos = Math.max(0, clock.endOf(clock.tickOf(wakeNanos) - 1) + 1);
    return Math.min(wakeNanos, Math.max(filed.min(), tickStartNanos));
  }

  /** Reads every stripe, one at a time, at a cost that does not depend on the number of timers. */
  public Reading read() {
    Reading reading = new Reading(clock.nowNanos());
    for (Stripe stripe : stripes) {
      stripe.addTo(reading);
    }
    return reading;
  }

  public void addTo(Census.Sample sample) {
    for (Stripe stripe : stripes) {
      stripe.addTo(sample);
    }
  }

  public boolean isEmpty() {
    for (Stripe stripe : stripes) {
      if (!stripe.isEmpty()) {
        return false;
      }
    }
    return true;
  }

  /** It is always the same one for a thread, which keeps the order of that thread's ties. */
  Stripe ofCurrentThread() {
    return stripes[(int) Thread.currentThread().getId() & (stripes.length - 1)];
  }

  List<Stripe> all() {
    return List.of(stripes);
  }

  long cascadeFromNanos() {
    return cascade.min();
  }

  /** Cascades one slice in each stripe that needs it. Returns false if none did. */
  boolean cascadeAhead(long nowNanos) {
    boolean worked = false;
    for (long rest = cascade.used(); rest != 0; rest &= rest - 1) {
      int i = Long.numberOfTrailingZeros(rest);
      if (cascade.get(i) <= nowNanos) {
        stripes[i].cascadeAhead(clock.lastEndedTick(nowNanos));
        worked = true;
      }
    }
    return worked;
  }

  private boolean expireIfEnded(long filedNanos, long nowNanos) {
    if (filedNanos > nowNanos) {
      return false;
    }
    long tick = clock.tickOf(filedNanos);
    if (!isOver(tick, nowNanos)) {
      return false;
    }
    expire(tick);
    return true;
  }

  private boolean isOver(long tick, long nowNanos) {
    return clock.endOf(tick) <= Math.max(nowNanos, expiredUntilNanos);
  }

  private boolean expireIfAllDue(long filedNanos, long nowNanos) {
    long tick = clock.tickOf(filedNanos);
    long endNanos = clock.endOf(tick);
    for (long rest = filed.used(); rest != 0; rest &= rest - 1) {
      int i = Long.numberOfTrailingZeros(rest);
      if (filed.get(i) <= endNanos) {
        long visitNanos = stripes[i].open(tick);
        if (visitNanos > nowNanos && visitNanos <= endNanos) {
          return false;
        }
      }
    }
    expire(tick);
    return true;
  }

  private long visitAfter(long tick) {
    long visitNanos = NEVER;
    long tickEndNanos = NEVER - 1;
    for (long rest = filed.used(); rest != 0; rest &= rest - 1) {
      int i = Long.numberOfTrailingZeros(rest);
      if (filed.get(i) <= tickEndNanos) {
        visitNanos =
            Geometry.earlierVisit(visitNanos, stripes[i].visitAfter(tick), clock.tickNanos());
        tickEndNanos = Math.min(tickEndNanos, clock.endOf(clock.tickOf(visitNanos)));
      }
    }
    return visitNanos;
  }
}

package io.timewheel.internal.stripe;

import static io.timewheel.internal.wheel.Geometry.NEVER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.timewheel.internal.stats.WheelStats;
import io.timewheel.internal.wheel.Node;
import io.timewheel.internal.wheel.Wheel;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * All the stripes of an engine, seen as one wheel. There is no central queue: a due entry stays in
 * its stripe until a {@link DueCursor} takes it. A stripe is made when a thread first needs it, so
 * a small application has one or two.
 */
public final class Stripes {
  /** Generous: the time allowed for cascading one timer when deciding how early to begin. */
  private static final long NANOS_PER_MOVE = 500;

  /** About a tenth of a millisecond of work, after which the driver sees to its other duties. */
  private static final int SLICES_AT_ONCE = 8;

  final EngineClock clock;

  /** The stripes in order of creation, and their bounds. The first {@link #count} exist. */
  final Stripe[] stripes;

  final Bounds[] bounds;
  volatile int count;
  private final PendingLimit limit;
  private final StripeOwner owner;
  private final Backoff backoff = new Backoff();

  /** Indexed by the low bits of a thread's id. Replaced, never changed. */
  private volatile @Nullable Stripe[] byThread;

  /** Creates room for {@code maxStripes}, which is a power of two. */
  public Stripes(int maxStripes, long maxPending, EngineClock clock, StripeOwner owner) {
    this.clock = clock;
    this.owner = owner;
    this.limit = new PendingLimit(maxPending, maxStripes);
    this.stripes = new Stripe[maxStripes];
    this.byThread = new Stripe[maxStripes];
    this.bounds = new Bounds[maxStripes];
    for (int i = 0; i < maxStripes; i++) {
      bounds[i] = new Bounds();
    }
  }

  public PendingLimit limit() {
    return limit;
  }

  /** It is always the same one for a thread, which keeps the order of that thread's ties. */
  public Stripe ofCurrentThread() {
    @Nullable Stripe[] table = byThread;
    int index = (int) Thread.currentThread().getId() & (table.length - 1);
    Stripe stripe = table[index];
    return stripe != null ? stripe : create(index);
  }

  /** No entry that has yet to be taken has an earlier deadline. Takes no lock. */
  public long earliestNanos() {
    long earliest = NEVER;
    for (int i = 0; i < count; i++) {
      earliest = Math.min(earliest, Math.min(bounds[i].filedNanos, bounds[i].dueNanos));
    }
    return earliest;
  }

  /** The earliest deadline in the due queues. */
  public long firstDueNanos() {
    long first = NEVER;
    for (int i = 0; i < count; i++) {
      if (bounds[i].dueNanos < first) {
        first = Math.min(first, stripes[i].firstDueNanos());
      }
    }
    return first;
  }

  /** The first deadline after the given time, or a later one. */
  public long guessDeadlineAfter(long nanos) {
    long first = NEVER;
    for (int i = 0; i < count; i++) {
      if (Math.min(bounds[i].filedNanos, bounds[i].dueNanos) < first) {
        first = Math.min(first, stripes[i].guessDeadlineAfter(nanos));
      }
    }
    return first;
  }

  /** Moves every entry whose deadline has come into its due queue, with the rest of its tick. */
  public void expireUpTo(long nowNanos) {
    for (int i = 0; i < count; i++) {
      if (bounds[i].filedNanos <= nowNanos) {
        stripes[i].expire(clock.tickOf(nowNanos));
      }
    }
  }

  /** When {@link #cascadeAhead} next has work. */
  public long nextCascadeNanos() {
    long next = NEVER;
    for (int i = 0; i < count; i++) {
      next = Math.min(next, bounds[i].cascadeNanos);
    }
    return next;
  }

  /** Cascades a few slices in each stripe that needs it. Returns false if none did. */
  public boolean cascadeAhead(long nowNanos) {
    boolean worked = false;
    for (int i = 0; i < count; i++) {
      for (int slice = 0; slice < SLICES_AT_ONCE && bounds[i].cascadeNanos <= nowNanos; slice++) {
        stripes[i].cascadeAhead(clock.lastEndedTick(nowNanos));
        worked = true;
      }
    }
    return worked;
  }

  /**
   * Takes out the entries that match, but for reserved ones.
   *
   * @param filter called under a stripe's lock
   * @param evicted called with no lock held
   */
  public void evict(Predicate<Entry> filter, Consumer<Entry> evicted) {
    for (Stripe stripe : existing()) {
      Queue<List<Node>> pages = stripe.evict(filter);
      for (List<Node> page = pages.poll(); page != null; page = pages.poll()) {
        page.forEach(node -> evicted.accept((Entry) node));
      }
    }
  }

  public boolean isEmpty() {
    for (int i = 0; i < count; i++) {
      if (!stripes[i].isEmpty()) {
        return false;
      }
    }
    return true;
  }

  public WheelStats stats() {
    WheelStats stats = new WheelStats(clock.nowNanos());
    for (Stripe stripe : existing()) {
      stripe.addTo(stats);
    }
    return stats;
  }

  /** Shows each wheel in turn, under its lock, to an action that must not change it. */
  public void inspect(Consumer<Wheel> action) {
    for (Stripe stripe : existing()) {
      stripe.inspect(action);
    }
  }

  private List<Stripe> existing() {
    return Arrays.asList(stripes).subList(0, count);
  }

  private synchronized Stripe create(int index) {
    Stripe stripe = byThread[index];
    if (stripe == null) {
      long tickNanos = clock.tickNanos();
      long movesPerTick = Math.max(1, tickNanos / NANOS_PER_MOVE / stripes.length);
      // With a short tick, one revolution passes too quickly to cascade millions of timers in it.
      int revolutions = tickNanos < MILLISECONDS.toNanos(1) ? 16 : 2;
      Wheel wheel =
          new Wheel(clock.lastEndedTick(clock.nowNanos()), tickNanos, movesPerTick, revolutions);
      int number = count;
      stripe = new Stripe(wheel, bounds[number], clock, limit, owner, backoff);
      @Nullable Stripe[] table = byThread.clone();
      table[index] = stripe;
      limit.include(wheel);
      stripes[number] = stripe;
      count = number + 1;
      byThread = table;
    }
    return stripe;
  }
}

package io.timewheel.internal.stripe;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import io.timewheel.internal.stats.LatenessRecorder;
import io.timewheel.internal.stats.WheelStats;
import io.timewheel.internal.wheel.Node;
import io.timewheel.internal.wheel.Wheel;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One wheel and its lock. Producers are spread over several, so they share no lock and no counter.
 * The lock guards the wheel, the counts and every {@link Entry} of the stripe. Methods whose names
 * end in "Locked" need it held.
 */
public final class Stripe extends StripeLock {
  /** A wheel with fewer entries is moved forward in one hold of the lock. */
  private static final int SMALL_WHEEL = 256;

  private static final int FEW_ENTRIES = 32;

  final Wheel wheel;
  final EngineClock clock;
  final StripeOwner owner;
  final Bounds bounds;
  private final PendingLimit limit;
  private final LatenessRecorder lateness = new LatenessRecorder();

  /** How many more entries may enter before the limit is asked again. */
  private int credit;

  private long fired;

  /** The latest time that a caller has compared a deadline with. */
  private long latestNanos;

  Stripe(
      Wheel wheel,
      Bounds bounds,
      EngineClock clock,
      PendingLimit limit,
      StripeOwner owner,
      Backoff backoff) {
    super(backoff);
    this.wheel = wheel;
    this.bounds = bounds;
    this.clock = clock;
    this.limit = limit;
    this.owner = owner;
  }

  /** Counts a new entry against the limit. Returns false if there is no room for it. */
  boolean admitLocked() {
    if (credit == 0 && (credit = limit.drawCredit()) == 0) {
      return false;
    }
    credit--;
    return true;
  }

  /**
   * Puts a new or held entry in its slot, or in the due queue if its deadline has come. {@link
   * #announce} must follow.
   */
  void placeLocked(Entry entry, long deadlineNanos, long nowNanos) {
    if (deadlineNanos <= nowNanos || skipsSlots(entry, deadlineNanos)) {
      if (deadlineNanos < bounds.dueNanos) {
        bounds.dueNanos = deadlineNanos;
      }
      wheel.enqueue(entry, deadlineNanos);
      return;
    }
    if (deadlineNanos < bounds.filedNanos) {
      bounds.filedNanos = deadlineNanos;
    }
    long cascadeTick = wheel.file(entry, deadlineNanos);
    if (cascadeTick != NEVER && clock.endOf(cascadeTick) < bounds.cascadeNanos) {
      setCascadeBoundLocked(clock.endOf(cascadeTick));
    }
  }

  /** Gives a held entry a new deadline. Returns true if {@link #announce} must follow. */
  boolean moveLocked(Entry entry, long deadlineNanos, long nowNanos) {
    if (deadlineNanos > nowNanos && Wheel.postpone(entry, deadlineNanos)) {
      return false;
    }
    placeLocked(entry, deadlineNanos, nowNanos);
    return true;
  }

  /** Wakes a thread for a new deadline, if none would be awake by then. Called unlocked. */
  void announce(long deadlineNanos, long nowNanos) {
    if (deadlineNanos <= nowNanos) {
      owner.onDue(nowNanos);
    } else {
      owner.onFiled(deadlineNanos);
    }
  }

  /** Once true for a deadline, it stays true for a caller that read the clock earlier. */
  boolean hasPassedLocked(long deadlineNanos, long nowNanos) {
    latestNanos = Math.max(latestNanos, nowNanos);
    return deadlineNanos <= latestNanos;
  }

  /** Takes the first entry out of the due queue, unless it is later than {@code lastNanos}. */
  @Nullable Entry reserveLocked(long lastNanos) {
    Node first = wheel.firstDue();
    Entry entry = null;
    if (first != null && Wheel.deadlineOf(first) <= lastNanos) {
      wheel.reserve(first);
      entry = (Entry) first;
    }
    updateDueBoundLocked();
    return entry;
  }

  void fireLocked(Entry entry, long nowNanos) {
    lateness.record(nowNanos - Wheel.deadlineOf(entry), nowNanos);
    fireEarlyLocked(entry);
  }

  /** Fires an entry whatever its deadline, so its lateness would mean nothing. */
  void fireEarlyLocked(Entry entry) {
    wheel.remove(entry);
    fired++;
  }

  /** The deadline of the first entry in the due queue. Unlike the bound, it is exact. */
  long firstDueNanos() {
    lock();
    try {
      updateDueBoundLocked();
      return bounds.dueNanos;
    } finally {
      unlock();
    }
  }

  /** See {@link Wheel#guessDeadlineAfter}. */
  long guessDeadlineAfter(long nanos) {
    lock();
    try {
      return wheel.guessDeadlineAfter(nanos);
    } finally {
      unlock();
    }
  }

  /** Moves everything up to the end of a tick into the due queue, a slice at a time. */
  void expire(long tick) {
    while (expireSlice(tick)) {
      letWaiterIn();
    }
  }

  /** Cascades one slice of a large slot ahead of time. */
  void cascadeAhead(long tick) {
    lock();
    try {
      wheel.cascadeAhead(tick);
    } finally {
      updateBoundsAndUnlock();
    }
    letWaiterIn();
  }

  /** Takes out the entries that match, but for reserved ones, and returns them in pages. */
  Queue<List<Node>> evict(Predicate<Entry> filter) {
    Queue<List<Node>> pages = new ArrayDeque<>();
    inspect(locked -> locked.removeIf(node -> filter.test((Entry) node), pages::add));
    return pages;
  }

  boolean isEmpty() {
    lock();
    try {
      return wheel.size() == 0;
    } finally {
      unlock();
    }
  }

  void addTo(WheelStats stats) {
    inspect(locked -> stats.add(locked, fired, lateness));
  }

  /** Shows the wheel to an action that adds nothing to it, under the lock. */
  void inspect(Consumer<Wheel> action) {
    lock();
    try {
      action.accept(wheel);
    } finally {
      unlock();
    }
  }

  /**
   * Among a few entries, a series waits in the sorted due queue, which spares each run the way down
   * the levels. It must come before everything that is filed, so that ties keep their order.
   */
  private boolean skipsSlots(Entry entry, long deadlineNanos) {
    return wheel.size() < FEW_ENTRIES
        && entry.repeats()
        && wheel.dueRunCount() < FEW_ENTRIES
        && deadlineNanos < bounds.filedNanos;
  }

  private boolean expireSlice(long tick) {
    lock();
    try {
      boolean more;
      do {
        more = wheel.step(tick) && wheel.nextTick() <= Math.max(tick, wheel.currentTick());
      } while (more && wheel.size() < SMALL_WHEEL);
      return more;
    } finally {
      updateBoundsAndUnlock();
    }
  }

  /**
   * The due bound comes first, so that an entry on its way there is always under one of the two.
   */
  private void updateBoundsAndUnlock() {
    try {
      updateDueBoundLocked();
      bounds.filedNanos = wheel.earliestDeadline();
      long cascadeNanos = clock.endOf(wheel.nextCascadeTick());
      if (cascadeNanos != bounds.cascadeNanos) {
        setCascadeBoundLocked(cascadeNanos);
      }
    } finally {
      unlock();
    }
  }

  private void updateDueBoundLocked() {
    Node first = wheel.firstDue();
    bounds.dueNanos = first == null ? NEVER : Wheel.deadlineOf(first);
  }

  private void setCascadeBoundLocked(long nanos) {
    bounds.cascadeNanos = nanos;
    owner.onLargeSlot(nanos);
  }
}

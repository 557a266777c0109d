package io.timewheel.internal.engine;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import io.timewheel.internal.wheel.Census;
import io.timewheel.internal.wheel.Node;
import io.timewheel.internal.wheel.Wheel;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One wheel and its lock. Producers are spread over several, so they share no lock and no counter.
 * The lock guards the wheel, the counts and every {@link Entry} of the stripe. Methods whose names
 * end in "Locked" need it held.
 */
public final class Stripe extends StripeLock {
  /** What the stripes of one engine have in common. */
  record Shared(
      EngineClock clock,
      Lifecycle lifecycle,
      PendingLimit limit,
      Congestion congestion,
      Wakeups wakeups,
      Bounds filed,
      Bounds due,
      Bounds cascade) {}

  /** So many entries may enter on credit that has lapsed, so that rare timers seldom draw. */
  private static final int ENTRIES_BEFORE_LAPSE = 4;

  final Wheel wheel;
  final EngineClock clock;
  final Lifecycle lifecycle;
  final Wakeups wakeups;
  final int index;
  private final Shared shared;

  private final LatenessRecorder lateness = new LatenessRecorder();

  // This stripe's own copies of its three bounds.
  private long filedFromNanos = NEVER;
  private long dueFromNanos = NEVER;
  private long cascadeFromNanos = NEVER;

  /** How many more entries may enter before the limit is asked again. */
  private int credit;

  /** Cancelling gives credit back, up to this. */
  private int mostCredit;

  private long creditLapsesNanos;

  /** Credit does not lapse until so many have been admitted. */
  private long admittedBeforeLapse;

  /** The entries that have ever taken credit, which the next run of a series does not. */
  long admitted;

  private long fired;

  Stripe(Shared shared, int index, Wheel wheel) {
    super(shared.congestion);
    this.shared = shared;
    this.index = index;
    this.wheel = wheel;
    this.clock = shared.clock;
    this.lifecycle = shared.lifecycle;
    this.wakeups = shared.wakeups;
  }

  /** Puts a new or held entry in its slot, or in the due queue if its deadline has come. */
  void placeLocked(Entry entry, long deadlineNanos, long nowNanos) {
    if (deadlineNanos <= nowNanos) {
      if (deadlineNanos < dueFromNanos) {
        shared.due.set(index, deadlineNanos);
        dueFromNanos = deadlineNanos;
      }
      wheel.enqueue(entry, deadlineNanos);
      return;
    }
    if (deadlineNanos < filedFromNanos) {
      shared.filed.set(index, deadlineNanos);
      filedFromNanos = deadlineNanos;
    }
    long drainTick = wheel.file(entry, deadlineNanos);
    if (drainTick != NEVER && clock.endOf(drainTick) < cascadeFromNanos) {
      setCascadeFromLocked(clock.endOf(drainTick));
    }
  }

  /** Follows {@link #placeLocked}, after unlocking. */
  void announce(long deadlineNanos, long nowNanos) {
    if (deadlineNanos <= nowNanos) {
      wakeups.due(nowNanos);
    } else {
      wakeups.filed(deadlineNanos);
    }
  }

  boolean takeCreditLocked(long nowNanos) {
    if (credit == 0) {
      return false;
    }
    if (nowNanos > creditLapsesNanos && admitted >= admittedBeforeLapse) {
      // One caller at a time looks at the heap. If all queued, the last could wait for a second.
      mostCredit = Math.min(mostCredit, ENTRIES_BEFORE_LAPSE);
      credit = Math.min(credit, mostCredit);
      creditLapsesNanos = EngineClock.after(nowNanos, PendingLimit.CREDIT_NANOS);
      if (credit == 0 || shared.limit.callers.queueing() == 0) {
        return false;
      }
    }
    admitted++;
    credit--;
    return true;
  }

  /**
   * Returns false if the limit has been reached.
   *
   * @param entry the next, with its {@code value} if it is a key
   * @param again whether another thread took the credit that was drawn for it. Weighed twice, its
   *     data would seem to be shared
   */
  boolean drawCredit(long nowNanos, Entry entry, @Nullable Object value, boolean again) {
    PendingLimit.Credit granted = draw(nowNanos, !again, null);
    if (granted.wantsSample()) {
      granted = draw(nowNanos, false, shared.limit.weigh(entry, value));
    }
    return granted.entries() > 0;
  }

  private PendingLimit.Credit draw(
      long nowNanos, boolean mayWeigh, PendingLimit.@Nullable Sample sample) {
    PendingLimit limit = shared.limit;
    PendingLimit.Credit granted;
    limit.callers.arrive();
    synchronized (limit) {
      limit.callers.served++;
      granted = limit.grant(nowNanos, mayWeigh, sample);
      // Read first: a call under the lock could overflow the stack and leave it held.
      int entries = granted.entries();
      long lapsesNanos = granted.lapsesNanos();
      int most = granted.refundable() ? entries : 0;
      int beforeLapse = most == 0 ? 1 : ENTRIES_BEFORE_LAPSE;
      lock();
      creditLapsesNanos = lapsesNanos;
      admittedBeforeLapse = admitted + beforeLapse;
      credit = entries;
      mostCredit = most;
      held = FREE;
    }
    EntryWatch changed = granted.changed();
    if (changed != null) {
      changed.weighAgain();
    }
    return granted;
  }

  void revokeCredit() {
    lock();
    credit = 0;
    mostCredit = 0;
    held = FREE;
  }

  void cancelLocked(Entry entry) {
    wheel.remove(entry);
    if (credit < mostCredit) {
      credit++;
    }
  }

  void fireLocked(Entry entry, long nowNanos) {
    lateness.record(nowNanos - Wheel.deadlineOf(entry), nowNanos);
    fireByHandLocked(entry);
  }

  /** Fires an entry whatever its deadline, so its lateness would mean nothing. */
  void fireByHandLocked(Entry entry) {
    wheel.remove(entry);
    fired++;
  }

  /** A hint, read without the lock: whether there is a due entry up to this deadline. */
  boolean seemsDueBy(long lastNanos) {
    return dueFromNanos <= lastNanos;
  }

  /** Reserves the first due entry for a runner, unless it is later than {@code lastNanos}. */
  boolean reserveFirst(Runner runner, long lastNanos) {
    lock();
    try {
      Entry entry = reserveLocked(lastNanos);
      runner.entry = entry;
      return entry != null;
    } finally {
      held = FREE;
    }
  }

  /** Fires the first due entry, unless it is later than {@code lastNanos}. */
  @Nullable Entry fireFirst(long lastNanos, long nowNanos) {
    lock();
    try {
      Entry entry = reserveLocked(lastNanos);
      if (entry != null) {
        fireLocked(entry, nowNanos);
      }
      return entry;
    } finally {
      held = FREE;
    }
  }

  /** Makes the due bound exact, and returns it. */
  long firstDueNanos() {
    lock();
    try {
      publishDueLocked();
      return dueFromNanos;
    } finally {
      held = FREE;
    }
  }

  /** Moves the wheel to a tick, in slices, so that everything up to its end becomes due. */
  void expire(long tick) {
    while (expireSlice(tick)) {
      giveWay();
    }
  }

  /**
   * Brings the entries up to a tick down to the near level. Returns when to visit for the first.
   */
  long open(long tick) {
    while (openSlice(tick)) {
      giveWay();
    }
    return visitAfter(-1);
  }

  /** See {@link Wheel#visitAfter}. */
  long visitAfter(long tick) {
    lock();
    try {
      publishFiledLocked();
      return wheel.visitAfter(tick);
    } finally {
      held = FREE;
    }
  }

  /** Cascades one slice of a large slot ahead of time. */
  void cascadeAhead(long tick) {
    lock();
    try {
      wheel.cascadeAhead(tick);
    } finally {
      publishAndUnlock();
    }
    giveWay();
  }

  /** Files the due entries again if none of their deadlines has come. */
  void putBack(long nowNanos) {
    lock();
    try {
      for (Node node = wheel.firstDue();
          node != null && Wheel.deadlineOf(node) > nowNanos;
          node = wheel.firstDue()) {
        wheel.file(node, Wheel.deadlineOf(node));
      }
    } finally {
      publishAndUnlock();
    }
  }

  /** Takes out the entries that match, but for reserved ones, and returns them in pages. */
  Queue<List<Node>> evict(Predicate<Entry> filter) {
    Queue<List<Node>> pages = new ArrayDeque<>();
    lock();
    try {
      wheel.removeIf(node -> filter.test((Entry) node), pages::add);
    } finally {
      held = FREE;
    }
    return pages;
  }

  boolean isEmpty() {
    lock();
    try {
      return wheel.added() == wheel.removed();
    } finally {
      held = FREE;
    }
  }

  /**
   * Adds this stripe to a reading. Small far slots are only cascaded when their first timer is due,
   * so those that have opened are cascaded here, to show their timers where they belong.
   */
  void addTo(Reading reading) {
    long tick = clock.lastEndedTick(reading.nowNanos());
    lock();
    try {
      while (wheel.nextTick() <= tick && !wheel.isFirstSlotLarge() && wheel.stepFar(tick)) {
        publishLocked();
      }
      reading.add(wheel, fired, lateness);
    } finally {
      held = FREE;
    }
  }

  void addTo(List<Entry> entries) {
    lock();
    try {
      wheel.forEach(node -> entries.add((Entry) node));
    } finally {
      held = FREE;
    }
  }

  void addTo(Census.Sample sample) {
    lock();
    try {
      sample.add(wheel);
    } finally {
      held = FREE;
    }
  }

  private @Nullable Entry reserveLocked(long lastNanos) {
    Node first = wheel.firstDue();
    Entry entry = null;
    if (first != null && Wheel.deadlineOf(first) <= lastNanos) {
      wheel.reserve(first);
      entry = (Entry) first;
      first = wheel.firstDue();
    }
    dueFromNanos = first == null ? NEVER : Wheel.deadlineOf(first);
    shared.due.raise(index, dueFromNanos);
    return entry;
  }

  private boolean expireSlice(long tick) {
    lock();
    try {
      return wheel.step(tick) && wheel.nextTick() <= Math.max(tick, wheel.currentTick());
    } finally {
      publishAndUnlock();
    }
  }

  private boolean openSlice(long tick) {
    lock();
    try {
      boolean moved = wheel.stepFar(tick);
      if (moved) {
        publishLocked();
      }
      return moved;
    } finally {
      held = FREE;
    }
  }

  /** For the engine's own threads only, whose stacks are shallow here. */
  private void publishAndUnlock() {
    try {
      publishLocked();
    } finally {
      held = FREE;
    }
  }

  /**
   * The due bound comes first, so that an entry on its way there is always under one of the two.
   */
  private void publishLocked() {
    publishDueLocked();
    publishFiledLocked();
    long cascadeNanos = clock.endOf(wheel.nextDrainTick());
    if (cascadeNanos != cascadeFromNanos) {
      setCascadeFromLocked(cascadeNanos);
    }
  }

  private void publishDueLocked() {
    Node first = wheel.firstDue();
    long nanos = first == null ? NEVER : Wheel.deadlineOf(first);
    if (nanos != dueFromNanos) {
      shared.due.set(index, nanos);
      dueFromNanos = nanos;
    }
  }

  private void publishFiledLocked() {
    long nanos = wheel.earliestDeadline();
    if (nanos != filedFromNanos) {
      shared.filed.set(index, nanos);
      filedFromNanos = nanos;
    }
  }

  private void setCascadeFromLocked(long nanos) {
    shared.cascade.set(index, nanos);
    wakeups.cascadeFrom(nanos);
    cascadeFromNanos = nanos;
  }
}

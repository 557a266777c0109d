package io.timewheel;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A timing wheel with no clock and no thread, for event loops and game loops: the caller decides
 * what a tick is and advances the wheel. Not thread-safe.
 *
 * <pre>{@code
 * TimingWheel<String> wheel = new TimingWheel<>();
 * wheel.schedule("respawn", 300);
 * wheel.advance(300, System.out::println);
 * }</pre>
 *
 * @param <T> what a timer carries
 */
public final class TimingWheel<T> {
  private final Wheel wheel;

  /** The timers of the tick being delivered. Some may have been cancelled or moved since. */
  private final Queue<Timer<T>> expired = new ArrayDeque<>();

  private final Consumer<Node> collector = this::collect;

  private long size;

  /** Creates a wheel that stands at tick zero. */
  public TimingWheel() {
    this(0);
  }

  /** Creates a wheel that stands at the given tick, which must not be negative. */
  public TimingWheel(long startTick) {
    if (startTick < 0) {
      throw new IllegalArgumentException("startTick must not be negative, but is " + startTick);
    }
    this.wheel = new Wheel(startTick, 1, 1);
  }

  /** Adds a timer that expires at an absolute tick. A past tick counts as the current one. */
  public Timer<T> schedule(T value, long tick) {
    Timer<T> timer = new Timer<>(this, requireNonNull(value, "value"));
    timer.deadline = tick;
    wheel.add(timer);
    size++;
    return timer;
  }

  /**
   * Moves to {@code tick} and delivers every timer due by then, earliest first. Empty time is
   * skipped in one step, and the wheel never moves back.
   *
   * <p>The handler may schedule, move and cancel timers. If it throws, the remaining timers are
   * kept for the next call.
   *
   * @return the number delivered
   */
  public int advance(long tick, Consumer<? super T> handler) {
    return advance(tick, Integer.MAX_VALUE, handler);
  }

  /** As {@link #advance(long, Consumer)}, but stops short after {@code limit} timers. */
  public int advance(long tick, int limit, Consumer<? super T> handler) {
    requireNonNull(handler, "handler");
    int delivered = 0;
    while (delivered < limit) {
      Timer<T> timer = expired.poll();
      if (timer == null) {
        if (!wheel.step(tick, collector)) {
          break;
        }
      } else if (timer.isDue()) {
        delivered++;
        handler.accept(timer.release());
      }
    }
    return delivered;
  }

  /** The tick that the wheel stands at; inside a handler, the tick being delivered. */
  public long currentTick() {
    return wheel.now();
  }

  /**
   * The next tick at which {@link #advance} has work, or {@link Long#MAX_VALUE} if the wheel is
   * empty. No timer is due before it, so a loop may sleep until then.
   */
  public long nextTick() {
    return wheel.due.size > 0 ? wheel.now() : wheel.nextTick();
  }

  /** The number of timers that have been neither delivered nor cancelled. */
  public long size() {
    return size;
  }

  /** The number of timers filed in a slot of level 0 (256 slots) or levels 1 to 4 (64 each). */
  public long count(int level, int slot) {
    Objects.checkIndex(level, Geometry.OVERFLOW);
    Objects.checkIndex(slot, Geometry.slotCount(level));
    Census census = new Census();
    census.count(wheel);
    return census.slots(wheel.now())[level][slot];
  }

  @SuppressWarnings("unchecked") // The wheel holds nothing but this instance's timers.
  private void collect(Node node) {
    expired.add((Timer<T>) node);
  }

  /**
   * A timer in a {@link TimingWheel}.
   *
   * @param <T> what it carries
   */
  public static final class Timer<T> extends Node {
    private final TimingWheel<T> owner;
    private @Nullable T value;

    private Timer(TimingWheel<T> owner, T value) {
      this.owner = owner;
      this.value = value;
    }

    /** Removes the timer. Returns false if it was already delivered or cancelled. */
    public boolean cancel() {
      if (!isHeld()) {
        return false;
      }
      release();
      return true;
    }

    /** Moves the timer to another tick. Returns false if it was already delivered or cancelled. */
    public boolean reschedule(long tick) {
      if (!isHeld()) {
        return false;
      }
      if (!Wheel.postpone(this, tick)) {
        owner.wheel.remove(this);
        deadline = tick;
        owner.wheel.add(this);
      }
      return true;
    }

    private T release() {
      T released = requireNonNull(value);
      value = null;
      owner.size--;
      owner.wheel.remove(this);
      return released;
    }
  }
}

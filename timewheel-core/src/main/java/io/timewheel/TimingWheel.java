package io.timewheel;

import static java.util.Objects.requireNonNull;

import io.timewheel.internal.wheel.Geometry;
import io.timewheel.internal.wheel.Node;
import io.timewheel.internal.wheel.SlotCounts;
import io.timewheel.internal.wheel.Wheel;
import java.util.Objects;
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

  /** Creates a wheel that stands at tick zero. */
  public TimingWheel() {
    this(0);
  }

  /** Creates a wheel that stands at the given tick, which must not be negative. */
  public TimingWheel(long startTick) {
    if (startTick < 0) {
      throw new IllegalArgumentException("startTick must not be negative, but is " + startTick);
    }
    this.wheel = new Wheel(startTick, 1, 1, 2);
  }

  /** Adds a timer that expires at an absolute tick. A past tick counts as the current one. */
  public Timer<T> schedule(T value, long tick) {
    Timer<T> timer = new Timer<>(this, requireNonNull(value, "value"));
    wheel.file(timer, Math.max(tick, wheel.currentTick()));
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

  /**
   * As {@link #advance(long, Consumer)}, but stops short after {@code limit} timers. The limit does
   * not bound cascading: a far slot is emptied within the call that reaches it.
   */
  public int advance(long tick, int limit, Consumer<? super T> handler) {
    requireNonNull(handler, "handler");
    int delivered = 0;
    while (delivered < limit) {
      @SuppressWarnings("unchecked") // The wheel holds nothing but this instance's timers.
      Timer<T> timer = (Timer<T>) wheel.firstDue();
      if (timer != null) {
        delivered++;
        handler.accept(timer.release());
      } else if (!wheel.step(tick)) {
        break;
      }
    }
    return delivered;
  }

  /** The tick that the wheel stands at; inside a handler, the tick being delivered. */
  public long currentTick() {
    return wheel.currentTick();
  }

  /**
   * The next tick at which {@link #advance} has work, or {@link Long#MAX_VALUE} if the wheel is
   * empty. No timer is due before it, so a loop may sleep until then.
   */
  public long nextTick() {
    return wheel.firstDue() != null ? wheel.currentTick() : wheel.nextTick();
  }

  /** The number of timers that have been neither delivered nor cancelled. */
  public long size() {
    return wheel.size();
  }

  /** The number of timers filed in a slot of level 0 (256 slots) or levels 1 to 4 (64 each). */
  public long count(int level, int slot) {
    Objects.checkIndex(level, Geometry.OVERFLOW);
    Objects.checkIndex(slot, Geometry.slotCount(level));
    SlotCounts counts = new SlotCounts();
    counts.add(wheel, wheel.currentTick());
    return counts.byLevel(wheel.currentTick())[level][slot];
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
      super(0);
      this.owner = owner;
      this.value = value;
    }

    /** Removes the timer. Returns false if it was already delivered or cancelled. */
    public boolean cancel() {
      if (!Wheel.isHeld(this)) {
        return false;
      }
      release();
      return true;
    }

    /** Moves the timer to another tick. Returns false if it was already delivered or cancelled. */
    public boolean reschedule(long tick) {
      if (!Wheel.isHeld(this)) {
        return false;
      }
      if (!Wheel.postpone(this, tick)) {
        owner.wheel.file(this, Math.max(tick, owner.wheel.currentTick()));
      }
      return true;
    }

    private T release() {
      T released = requireNonNull(value);
      value = null;

      owner.wheel.remove(this);
      return released;
    }
  }
}

package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.timewheel.TimingWheel;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.agrona.DeadlineTimerWheel;

/** A single-threaded set of timers, on simulated time. */
interface Structure {
  /** Adds a timer, and remembers it in a slot of the churn window unless that is negative. */
  void add(long tick, int slot);

  void cancel(int slot);

  /** Removes the earliest timer, moves time to it and returns that time. */
  long expireNext();

  static Structure named(String name) {
    return switch (name) {
      case "TimingWheel" -> new Wheel();
      case "Agrona" -> new Agrona();
      case "PriorityQueue" -> new Heap();
      case "TreeMap" -> new Sorted(new TreeMap<>());
      case "ConcurrentSkipListMap" -> new Sorted(new ConcurrentSkipListMap<>());
      default -> throw new IllegalArgumentException("Unknown structure " + name);
    };
  }

  final class Wheel implements Structure {
    private final TimingWheel<String> wheel = new TimingWheel<>();
    private final TimingWheel.Timer<?>[] window = new TimingWheel.Timer<?>[Operations.WINDOW];

    @Override
    public void add(long tick, int slot) {
      TimingWheel.Timer<?> timer = wheel.schedule("", tick);
      if (slot >= 0) {
        window[slot] = timer;
      }
    }

    @Override
    public void cancel(int slot) {
      window[slot].cancel();
    }

    @Override
    public long expireNext() {
      wheel.advance(Long.MAX_VALUE, 1, value -> {});
      return wheel.currentTick();
    }
  }

  final class Agrona implements Structure {
    private final DeadlineTimerWheel wheel = new DeadlineTimerWheel(MILLISECONDS, 0, 1, 65_536);
    private final long[] window = new long[Operations.WINDOW];
    private long now;

    @Override
    public void add(long tick, int slot) {
      long id = wheel.scheduleTimer(tick);
      if (slot >= 0) {
        window[slot] = id;
      }
    }

    @Override
    public void cancel(int slot) {
      wheel.cancelTimer(window[slot]);
    }

    @Override
    public long expireNext() {
      while (wheel.poll(now, (unit, time, id) -> true, 1) == 0) {
        now = wheel.currentTickTime();
      }
      return now;
    }
  }

  /** Ordered by tick, then by arrival. */
  final class Item implements Comparable<Item> {
    final long tick;
    final long order;
    boolean cancelled;

    Item(long tick, long order) {
      this.tick = tick;
      this.order = order;
    }

    @Override
    public int compareTo(Item other) {
      return tick != other.tick ? Long.compare(tick, other.tick) : Long.compare(order, other.order);
    }
  }

  abstract class OfItems implements Structure {
    final Item[] window = new Item[Operations.WINDOW];
    private long order;

    abstract void insert(Item item);

    @Override
    public void add(long tick, int slot) {
      Item item = new Item(tick, order++);
      insert(item);
      if (slot >= 0) {
        window[slot] = item;
      }
    }
  }

  /** Removing from a heap is linear, so it marks instead, and sweeps when half is dead. */
  final class Heap extends OfItems {
    private final PriorityQueue<Item> heap = new PriorityQueue<>();
    private int dead;

    @Override
    void insert(Item item) {
      heap.add(item);
    }

    @Override
    public void cancel(int slot) {
      window[slot].cancelled = true;
      if (++dead > heap.size() / 2) {
        heap.removeIf(item -> item.cancelled);
        dead = 0;
      }
    }

    @Override
    public long expireNext() {
      Item item = heap.remove();
      for (; item.cancelled; item = heap.remove()) {
        dead--;
      }
      return item.tick;
    }
  }

  final class Sorted extends OfItems {
    private final NavigableMap<Item, Item> map;

    Sorted(NavigableMap<Item, Item> map) {
      this.map = map;
    }

    @Override
    void insert(Item item) {
      map.put(item, item);
    }

    @Override
    public void cancel(int slot) {
      map.remove(window[slot]);
    }

    @Override
    public long expireNext() {
      return map.pollFirstEntry().getKey().tick;
    }
  }
}

package io.timewheel.internal.wheel;

/** Slot arithmetic: bits 0-7 of a tick pick a near slot, and each further six bits a far one. */
public final class Geometry {
  public static final int NEAR = 0;

  /** The level after the five fixed ones, and so also their number. */
  public static final int OVERFLOW = 5;

  /** A tick or deadline that time never reaches. */
  public static final long NEVER = Long.MAX_VALUE;

  private Geometry() {}

  /** The lowest bit of a tick that this level looks at: 0, 8, 14, 20, 26 or 32. */
  public static int shift(int level) {
    return level == NEAR ? 0 : 2 + 6 * level;
  }

  public static int slotCount(int level) {
    return level == NEAR ? 256 : 64;
  }

  /** The number of ticks that one slot covers. */
  public static long span(int level) {
    return 1L << shift(level);
  }

  public static int slotIndex(int level, long tick) {
    return (int) (tick >>> shift(level)) & (slotCount(level) - 1);
  }

  /** The first tick of the slot that covers {@code tick}. */
  public static long slotStart(int level, long tick) {
    return tick & -span(level);
  }

  /** The lowest level above which the two ticks agree in every bit. */
  public static int levelFor(long tick, long currentTick) {
    int highestDifferingBit = 63 - Long.numberOfLeadingZeros((tick ^ currentTick) | 0xFF);
    return Math.min((highestDifferingBit - 2) / 6, OVERFLOW);
  }

  /** The first tick that is not before the deadline. */
  public static long tickOf(long deadline, long unitsPerTick) {
    return deadline <= 0 ? 0 : (deadline - 1) / unitsPerTick + 1;
  }

  /** The last deadline that belongs to a tick. */
  public static long endOf(long tick, long unitsPerTick) {
    return tick > NEVER / unitsPerTick ? NEVER : tick * unitsPerTick;
  }

  /** Adds two values that are not negative, stopping at {@link #NEVER}. */
  public static long saturatedAdd(long a, long b) {
    long sum = a + b;
    return sum < 0 ? NEVER : sum;
  }
}

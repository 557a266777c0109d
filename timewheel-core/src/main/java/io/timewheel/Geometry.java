package io.timewheel;

/** Slot arithmetic: bits 0-7 of a tick pick a near slot, and each further six bits a far one. */
final class Geometry {
  static final int NEAR = 0;

  /** The level after the five fixed ones, and so also their number. */
  static final int OVERFLOW = 5;

  /** A tick or deadline that time never reaches. */
  static final long NEVER = Long.MAX_VALUE;

  private Geometry() {}

  /** The lowest bit of a tick that this level looks at: 0, 8, 14, 20, 26 or 32. */
  static int shift(int level) {
    return level == NEAR ? 0 : 2 + 6 * level;
  }

  static int slotCount(int level) {
    return level == NEAR ? 256 : 64;
  }

  /** The number of ticks that one slot covers. */
  static long span(int level) {
    return 1L << shift(level);
  }

  static int slotIndex(int level, long tick) {
    return (int) (tick >>> shift(level)) & (slotCount(level) - 1);
  }

  /** The first tick of the slot that covers {@code tick}. */
  static long slotStart(int level, long tick) {
    return tick & -span(level);
  }

  /** The lowest level above which the two ticks agree in every bit. */
  static int levelFor(long tick, long now) {
    int highestDifferingBit = 63 - Long.numberOfLeadingZeros((tick ^ now) | 0xFF);
    return Math.min((highestDifferingBit - 2) / 6, OVERFLOW);
  }

  /** Adds two values that are not negative, stopping at {@link #NEVER}. */
  static long saturatedAdd(long a, long b) {
    long sum = a + b;
    return sum < 0 ? NEVER : sum;
  }
}

package io.timewheel.internal.wheel;

import static io.timewheel.internal.wheel.Geometry.NEAR;
import static io.timewheel.internal.wheel.Geometry.NEVER;
import static io.timewheel.internal.wheel.Geometry.OVERFLOW;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The six levels of a wheel, and the questions about its next work that need all of them. */
final class Levels {
  /** A slot this small is cheap enough to cascade at the last moment. */
  static final int SMALL_SLOT = 256;

  private final Level[] levels = new Level[OVERFLOW + 1];
  private final long movesPerTick;
  private final int nearRevolutions;

  /** One bit for each level that has an occupied slot. A few timers need only one or two. */
  private int occupiedLevels;

  Levels(ChunkTable table, long movesPerTick, int nearRevolutions) {
    this.nearRevolutions = nearRevolutions;
    this.movesPerTick = movesPerTick;
    for (int level = NEAR; level < OVERFLOW; level++) {
      levels[level] = new RingLevel(table, level, revolutions(level));
    }
    levels[OVERFLOW] = new OverflowLevel(table);
  }

  /** Returns the slot of a level that covers {@code tick}, marked as occupied. */
  Bucket occupy(int level, long tick) {
    occupiedLevels |= 1 << level;
    return levels[level].occupy(tick);
  }

  /** Notes that a slot has lost its last node. */
  void vacate(Bucket slot) {
    Level level = levels[slot.level];
    level.vacate(slot);
    if (level.isEmpty()) {
      occupiedLevels &= ~(1 << slot.level);
    }
  }

  /** Among slots that open together the highest comes first, since it feeds the others. */
  @Nullable Bucket first(long currentTick) {
    Bucket first = null;
    for (int rest = occupiedLevels; rest != 0; rest &= rest - 1) {
      Bucket bucket = levels[Integer.numberOfTrailingZeros(rest)].first(currentTick);
      if (bucket != null && (first == null || bucket.start <= first.start)) {
        first = bucket;
      }
    }
    return first;
  }

  long earliestDeadline(long currentTick) {
    long earliest = NEVER;
    for (int rest = occupiedLevels; rest != 0; rest &= rest - 1) {
      Level level = levels[Integer.numberOfTrailingZeros(rest)];
      Bucket bucket = level.first(currentTick);
      while (bucket != null && bucket.size == 0) {
        bucket = level.after(bucket);
      }
      if (bucket != null) {
        earliest = Math.min(earliest, bucket.earliest);
      }
    }
    return earliest;
  }

  /** See {@link Wheel#guessDeadlineAfter}. */
  long guessDeadlineAfter(long deadline, long currentTick) {
    long first = NEVER;
    for (int rest = occupiedLevels; rest != 0; rest &= rest - 1) {
      Level level = levels[Integer.numberOfTrailingZeros(rest)];
      Bucket slot = level.first(currentTick);
      for (; slot != null && slot.earliest <= deadline; slot = level.after(slot)) {
        first = Math.min(first, slot.firstChunksDeadlineAfter(deadline));
      }
      if (slot != null) {
        first = Math.min(first, slot.earliest);
      }
    }
    return first;
  }

  /** The tick at which to start on a slot so as to have it empty well before it opens. */
  long cascadeTick(Bucket bucket) {
    if (bucket.level == NEAR || bucket.size < SMALL_SLOT) {
      return NEVER;
    }
    // Rounded to a power of two, so that a growing slot seldom asks for an earlier start.
    long lead = 2L * Integer.highestOneBit(bucket.size) / movesPerTick + 1;
    long room = (revolutions(bucket.level - 1) - 1) * Geometry.span(bucket.level);
    return Math.max(0, bucket.start - Math.min(lead, room));
  }

  /**
   * The slot with the earliest {@link #cascadeTick}. A level need only be looked at for as many
   * slots as the one below has revolutions: a later one cannot be started on before the first is
   * over.
   */
  @Nullable Bucket firstToCascade(long currentTick) {
    Bucket first = null;
    long firstTick = NEVER;
    for (int level = NEAR + 1; level <= OVERFLOW; level++) {
      Bucket bucket = levels[level].first(currentTick);
      for (int seen = 0; seen < revolutions(level - 1) && bucket != null; seen++) {
        if (cascadeTick(bucket) < firstTick) {
          first = bucket;
          firstTick = cascadeTick(bucket);
        }
        bucket = levels[level].after(bucket);
      }
    }
    return first;
  }

  List<Bucket> occupied(long currentTick) {
    List<Bucket> buckets = new ArrayList<>();
    for (Level level : levels) {
      for (Bucket bucket = level.first(currentTick); bucket != null; bucket = level.after(bucket)) {
        buckets.add(bucket);
      }
    }
    return buckets;
  }

  int revolutions(int level) {
    return level == NEAR ? nearRevolutions : 2;
  }
}

package io.timewheel.internal.wheel;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Random operations against a sorted model, from origins on both sides of every level boundary. */
class WheelPropertyTest {
  private static final class Item extends Node {
    long order;
    boolean postponed;

    Item(long tick) {
      super(tick);
    }
  }

  private final TreeSet<Item> model =
      new TreeSet<>(
          Comparator.<Item>comparingLong(i -> i.deadline).thenComparingLong(i -> i.order));
  private final List<Item> items = new ArrayList<>();
  private SplittableRandom random;
  private Wheel wheel;
  private long order;

  static LongStream origins() {
    return LongStream.concat(
        LongStream.of(0, 1L << 62),
        IntStream.of(8, 14, 20, 26, 31, 32, 33)
            .boxed()
            .flatMapToLong(bit -> LongStream.of(-300, -2, -1, 0, 1).map(d -> (1L << bit) + d))
            .filter(origin -> origin > 0));
  }

  static Stream<Arguments> wheels() {
    return origins()
        .boxed()
        .flatMap(origin -> Stream.of(Arguments.of(origin, 2), Arguments.of(origin, 16)));
  }

  @ParameterizedTest
  @MethodSource("wheels")
  void agreesWithASortedModel(long origin, int revolutions) {
    random = new SplittableRandom(origin);
    wheel = new Wheel(origin, 1, 1, revolutions);
    for (int step = 0; step < 600; step++) {
      act();
      assertThat(WheelInvariants.check(wheel).size()).isEqualTo(model.size());
    }
    advance(Geometry.NEVER - 1);
    assertThat(model).isEmpty();
    assertThat(WheelInvariants.check(wheel)).isEmpty();
  }

  @Test
  void aLargeSlotIsEmptyBeforeItOpensAndKeepsItsOrder() {
    wheel = new Wheel(0, 1, 1, 2);
    long opens = 3L << 14;
    for (int i = 0; i < 5_000; i++) {
      add(opens + i % 3);
    }
    assertThat(wheel.nextCascadeTick()).isBetween(opens - (1 << 14), opens - 5_000);
    while (wheel.nextCascadeTick() < opens) {
      assertThat(wheel.cascadeAhead(Math.max(wheel.currentTick(), wheel.nextCascadeTick())))
          .isTrue();
      add(opens + 1);
      assertThat(WheelInvariants.check(wheel)).hasSize(model.size());
    }
    wheel
        .occupiedSlots()
        .forEach(
            bucket -> assertThat(bucket.level == 0 || bucket.size < Levels.SMALL_SLOT).isTrue());
    advance(opens + 2);
    assertThat(model).isEmpty();
  }

  @Test
  void moreRevolutionsLetALargeSlotStartEarlierAndPassSmallOnes() {
    wheel = new Wheel(0, 1, 1, 16);
    long opens = 40L << 8;
    for (int slot = 1; slot < 15; slot++) {
      add(opens - (slot << 8));
    }
    for (int i = 0; i < 5_000; i++) {
      add(opens + i % 256);
    }
    long start = opens - (15 << 8);
    assertThat(wheel.nextCascadeTick()).isEqualTo(start);
    while (wheel.cascadeAhead(start)) {
      assertThat(WheelInvariants.check(wheel)).hasSize(model.size());
    }
    assertThat(wheel.occupiedSlots())
        .filteredOn(slot -> slot.level == 0 && slot.start >= opens)
        .hasSize(256);
    advance(opens + 256);
    assertThat(model).isEmpty();
  }

  @Test
  void cancellingMostTimersLeavesFewChunks() {
    wheel = new Wheel(0, 1, 1, 2);
    for (int i = 0; i < 64_000; i++) {
      add(1000);
    }
    Collections.shuffle(items, new Random(1));
    items.subList(1000, items.size()).forEach(this::remove);
    int[] chunks = {0};
    wheel
        .occupiedSlots()
        .forEach(
            bucket -> {
              for (Chunk chunk = bucket.head; chunk != null; chunk = chunk.next) {
                chunks[0]++;
              }
            });
    assertThat(chunks[0]).isLessThan(1000 / 8);
    advance(1000);
    assertThat(model).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 300, 1_000_000})
  void theDueQueueSortsAnyOrderOfArrivalAndKeepsTies(int spread) {
    random = new SplittableRandom(spread);
    wheel = new Wheel(0, spread, 1, 2);
    for (int step = 0; step < 30_000; step++) {
      int choice = random.nextInt(step < 15_000 ? 5 : 12);
      if (choice < 4) {
        Item item = new Item(1 + random.nextInt(spread));
        item.order = order++;
        wheel.enqueue(item, item.deadline);
        model.add(item);
        items.add(item);
      } else if (choice < 6 && !items.isEmpty()) {
        Item item = items.get(random.nextInt(items.size()));
        if (Wheel.isHeld(item)) {
          remove(item);
        }
      } else if (!model.isEmpty()) {
        assertThat(wheel.firstDue()).isSameAs(model.first());
        remove(model.first());
      }
    }
    assertThat(WheelInvariants.check(wheel)).hasSameSizeAs(model);
  }

  @ParameterizedTest
  @ValueSource(ints = {30, 700, 20_000})
  void aSlotOfAnySizeComesOutSortedAndKeepsTies(int size) {
    random = new SplittableRandom(size);
    wheel = new Wheel(0, 1_000_000, 1, 2);
    for (int i = 0; i < size; i++) {
      Item item = new Item(4_000_001 + random.nextInt(size / 2) * (2_000_000L / size - 1));
      item.order = order++;
      wheel.file(item, item.deadline);
      model.add(item);
    }
    while (wheel.step(5)) {
      WheelInvariants.check(wheel);
    }
    for (Item expected : model) {
      assertThat(wheel.firstDue()).isSameAs(expected);
      wheel.remove(expected);
    }
    assertThat(wheel.firstDue()).isNull();
  }

  private void act() {
    switch (random.nextInt(12)) {
      case 0, 1, 2 -> add(wheel.currentTick() + distance());
      case 3 -> {
        long tick = wheel.currentTick() + distance();
        for (int i = random.nextInt(8) == 0 ? 400 : 20; i > 0; i--) {
          add(tick + random.nextInt(3));
        }
      }
      case 4, 5 -> someItems().forEach(this::remove);
      case 6 -> someItems().forEach(item -> reschedule(item, wheel.currentTick() + distance()));
      case 7, 8 -> {
        long tick = Math.max(wheel.currentTick(), wheel.nextCascadeTick());
        if (tick < wheel.nextTick()) {
          assertThat(wheel.cascadeAhead(tick)).isTrue();
        }
      }
      case 9 ->
          advance(Math.min(wheel.nextTick(), wheel.currentTick() + (1L << 34)) - random.nextInt(2));
      default ->
          advance(
              wheel.currentTick() + (random.nextInt(10) == 0 ? distance() : random.nextInt(300)));
    }
  }

  /** Spread over all levels, and often right at a power of two. */
  private long distance() {
    long power = 1L << random.nextInt(36);
    return random.nextBoolean() ? power + random.nextInt(3) - 1 : random.nextLong(power);
  }

  private List<Item> someItems() {
    items.removeIf(item -> !Wheel.isHeld(item));
    int from = random.nextInt(items.size() + 1);
    return items.stream()
        .skip(from)
        .limit(random.nextInt(150))
        .filter(i -> random.nextInt(8) > 0)
        .toList();
  }

  private void add(long tick) {
    Item item = new Item(tick);
    item.order = order++;
    wheel.file(item, tick);
    assertThat(wheel.occupiedSlots())
        .filteredOn(slot -> slot.tail.cells[slot.tail.end - 1] == item)
        .singleElement()
        .matches(slot -> slot.level == sharedBitsLevel(tick));
    model.add(item);
    items.add(item);
  }

  private int sharedBitsLevel(long tick) {
    int level = 0;
    while (level < 5 && tick >>> (8 + 6 * level) != wheel.currentTick() >>> (8 + 6 * level)) {
      level++;
    }
    return level;
  }

  private void remove(Item item) {
    model.remove(item);
    wheel.remove(item);
  }

  private void reschedule(Item item, long tick) {
    model.remove(item);
    item.order = order++;
    item.postponed = Wheel.postpone(item, tick);
    if (!item.postponed) {
      wheel.file(item, tick);
    }
    model.add(item);
  }

  private void advance(long target) {
    List<Item> expired = new ArrayList<>();
    for (int steps = 0; wheel.step(target); steps++) {
      if (steps < 4) {
        WheelInvariants.check(wheel);
      }
      for (Node node = wheel.firstDue(); node != null; node = wheel.firstDue()) {
        assertThat(wheel.currentTick()).isEqualTo(node.deadline);
        expired.add((Item) node);
        wheel.remove(node);
      }
    }
    List<Item> expected = model.stream().takeWhile(i -> i.deadline <= wheel.currentTick()).toList();
    assertThat(expired).hasSameSizeAs(expected);
    // Only a postponed timer may lose its place among equal deadlines.
    assertThat(expired.stream().filter(i -> !i.postponed).map(i -> i.order).toList())
        .isEqualTo(expected.stream().filter(i -> !i.postponed).map(i -> i.order).toList());
    expired.forEach(model::remove);
  }
}

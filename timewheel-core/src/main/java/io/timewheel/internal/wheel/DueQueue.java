package io.timewheel.internal.wheel;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that have left their slots or never had one, in deadline order, with ties in order of
 * arrival.
 *
 * <p>They lie in sorted runs. A node joins the oldest run whose end is not after it, or else starts
 * a new one. Nodes mostly arrive in order, so there is mostly one run; a heap of the runs merges
 * them when there are more. A run is a {@link Bucket}, so a node takes no more memory here than in
 * a slot, and can be removed from the middle just as cheaply.
 */
final class DueQueue {
  private final ChunkTable table;

  /** Oldest first, which is also by falling {@link Bucket#latest}. There is always one. */
  private Bucket[] byAge;

  /** The same runs as a binary heap, by {@link Bucket#earliest} and then by age. */
  private Bucket[] heap;

  private int count = 1;
  private long lastNumber;

  DueQueue(ChunkTable table) {
    this.table = table;
    this.byAge = new Bucket[] {new Bucket(table, Bucket.DUE)};
    this.heap = byAge.clone();
  }

  /** Returns the chunk to append a node with this deadline to. */
  Chunk roomFor(long deadline) {
    Bucket run = byAge[0];
    if (run.latest > deadline) {
      run = laterRunFor(deadline);
    }
    return run.roomFor(deadline);
  }

  @Nullable Node first() {
    while (true) {
      Bucket run = heap[0];
      Node node = run.firstNode();
      if (count == 1) {
        if (node == null) {
          run.restart(run.start);
        }
        return node;
      }
      if (node == null) {
        dropTop();
      } else if (node.deadline == run.earliest) {
        return node;
      } else {
        run.earliest = node.deadline;
      }
      siftTopDown();
    }
  }

  /** Shows an action the nodes with a later deadline, at a cost that depends only on those. */
  void forEachAfter(long deadline, Consumer<Node> action) {
    for (Bucket run : runs()) {
      forEachAfter(run, deadline, action);
    }
  }

  /** See {@link Wheel#guessDeadlineAfter}. */
  long guessDeadlineAfter(long deadline) {
    long first = Geometry.NEVER;
    for (int i = 0; i < count; i++) {
      if (heap[i].earliest < first) {
        first = Math.min(first, heap[i].firstChunksDeadlineAfter(deadline));
      }
    }
    return first;
  }

  int runCount() {
    return count;
  }

  List<Bucket> runs() {
    return Arrays.asList(byAge).subList(0, count);
  }

  private static void forEachAfter(Bucket run, long deadline, Consumer<Node> action) {
    for (Chunk chunk = run.tail; chunk != null; chunk = chunk.previous) {
      for (int cell = chunk.end - 1; cell >= chunk.first; cell--) {
        Node node = chunk.cells[cell];
        if (node != null) {
          if (node.deadline <= deadline) {
            return;
          }
          action.accept(node);
        }
      }
    }
  }

  private Bucket laterRunFor(long deadline) {
    int low = 1;
    int high = count;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (byAge[middle].latest > deadline) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low < count ? byAge[low] : startRun(deadline);
  }

  private Bucket startRun(long deadline) {
    if (count == heap.length) {
      byAge = Arrays.copyOf(byAge, 2 * count);
      heap = Arrays.copyOf(heap, 2 * count);
    }
    Bucket run = new Bucket(table, Bucket.DUE);
    run.start = ++lastNumber;
    run.earliest = deadline;
    run.latest = deadline;
    byAge[count] = run;
    int index = count++;
    for (; index > 0 && heap[(index - 1) / 2].earliest > deadline; index = (index - 1) / 2) {
      heap[index] = heap[(index - 1) / 2];
    }
    heap[index] = run;
    return run;
  }

  private void dropTop() {
    Bucket empty = heap[0];
    int kept = 0;
    for (int i = 0; i < count; i++) {
      if (byAge[i] != empty) {
        byAge[kept++] = byAge[i];
      }
    }
    count = kept;
    heap[0] = heap[count];
  }

  private void siftTopDown() {
    int index = 0;
    for (int child = 1; child < count; child = 2 * index + 1) {
      if (child + 1 < count && isBefore(heap[child + 1], heap[child])) {
        child++;
      }
      Bucket run = heap[index];
      if (isBefore(run, heap[child])) {
        return;
      }
      heap[index] = heap[child];
      heap[child] = run;
      index = child;
    }
  }

  private static boolean isBefore(Bucket a, Bucket b) {
    return a.earliest != b.earliest ? a.earliest < b.earliest : a.start < b.start;
  }
}

package io.timewheel;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Due entries in deadline order, as a merge of sorted batches. Not thread-safe.
 *
 * <p>An entry that is cancelled or moved while it waits stays behind as a stale reference, which
 * {@link Stripe#claim} turns down. They are purged whenever the queue has doubled.
 */
final class ReadyQueue {
  private static final int MIN_PURGE_SIZE = 1 << 14;

  private final PriorityQueue<Batch> batches = new PriorityQueue<>(ReadyQueue::compare);

  /** The batch being read, kept out of the heap. No other batch comes before it. */
  private @Nullable Batch first;

  private @Nullable Batch newest;
  private long sequence;
  private long size;
  private long purgeAt = MIN_PURGE_SIZE;

  void add(Batch batch) {
    batch.sequence = sequence++;
    if (first == null) {
      first = batch;
    } else if (compare(batch, first) < 0) {
      batches.add(first);
      first = batch;
    } else {
      batches.add(batch);
    }
    newest = batch;
    grew(batch.size());
  }

  void add(Entry entry, long deadline) {
    if (newest != null && newest.takes(deadline)) {
      newest.add(entry, deadline);
      grew(1);
    } else {
      Batch batch = new Batch();
      batch.add(entry, deadline);
      add(batch);
    }
  }

  long size() {
    return size;
  }

  boolean isEmpty() {
    return first == null;
  }

  /** {@link Geometry#NEVER} if the queue is empty. */
  long firstDeadline() {
    return first == null ? Geometry.NEVER : first.firstDeadline();
  }

  boolean firstIsStale() {
    return requireNonNull(first).firstIsStale();
  }

  Entry removeFirst() {
    Batch batch = requireNonNull(first);
    Entry entry = batch.removeFirst();
    if (batch.size() == 0) {
      first = batches.poll();
    } else if (!batches.isEmpty() && compare(batches.element(), batch) < 0) {
      first = batches.poll();
      batches.add(batch);
    }
    if (--size == 0) {
      newest = null;
      purgeAt = MIN_PURGE_SIZE;
    }
    return entry;
  }

  void moveTo(ReadyQueue other) {
    while (!isEmpty()) {
      long deadline = firstDeadline();
      other.add(removeFirst(), deadline);
    }
  }

  void purge() {
    List<Batch> all = new ArrayList<>(batches);
    if (first != null) {
      all.add(first);
    }
    batches.clear();
    size = 0;
    for (Batch batch : all) {
      batch.purge();
      if (batch.size() > 0) {
        batches.add(batch);
        size += batch.size();
      }
    }
    first = batches.poll();
    newest = null;
    purgeAt = Math.max(MIN_PURGE_SIZE, 2 * size);
  }

  private void grew(int by) {
    size += by;
    if (size >= purgeAt) {
      purge();
    }
  }

  private static int compare(Batch a, Batch b) {
    int byDeadline = Long.compare(a.firstDeadline(), b.firstDeadline());
    return byDeadline != 0 ? byDeadline : Long.compare(a.sequence, b.sequence);
  }
}

package io.timewheel.internal.engine;

import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Says whether an entry still holds about what was weighed, and keeps none of it alive. The answer
 * may be late.
 */
final class EntryWatch extends WeakReference<Entry> implements BooleanSupplier, Sightings.Holder {
  private final TaskScale scale;
  private final long number;

  /** Where it goes when its key has another value. Guarded by the lock of whoever asks. */
  private final Set<EntryWatch> toWeighAgain;

  /** Half of the first weight. */
  private volatile long leastBytes;

  private volatile int valueHash;
  private volatile boolean lighter;

  EntryWatch(Entry entry, long number, TaskScale scale, Set<EntryWatch> toWeighAgain) {
    super(entry);
    this.number = number;
    this.scale = scale;
    this.toWeighAgain = toWeighAgain;
  }

  /** The value is that of a key, which is about to get it. No lock may be held. */
  TaskScale.Weight weigh(@Nullable Object task, @Nullable Object value) {
    TaskScale.Weight weight = scale.weigh(task, value, this);
    leastBytes = weight.bytes() / 2;
    valueHash = System.identityHashCode(value);
    return weight;
  }

  /** No lock may be held. */
  void weighAgain() {
    if (get() instanceof KeyEntry<?, ?> key) {
      Object value = key.value();
      valueHash = System.identityHashCode(value);
      if (scale.weighAgain(key.task, value) < leastBytes) {
        lighter = true;
      }
    }
  }

  @Override
  public long number() {
    return number;
  }

  @Override
  public boolean isPending() {
    Entry entry = get();
    return entry != null && entry.task != null;
  }

  @Override
  public void shares(long bytes) {
    if (bytes > leastBytes) {
      lighter = true;
    }
  }

  @Override
  public boolean getAsBoolean() {
    if (lighter || !isPending()) {
      return false;
    }
    Object value = get() instanceof KeyEntry<?, ?> key ? key.value() : null;
    if (value != null && System.identityHashCode(value) != valueHash) {
      toWeighAgain.add(this);
    }
    return true;
  }
}

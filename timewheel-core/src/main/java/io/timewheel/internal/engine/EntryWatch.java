package io.timewheel.internal.engine;

import java.lang.ref.WeakReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Says whether an entry still holds what was weighed, and keeps none of it alive. The answer may be
 * late.
 */
final class EntryWatch extends WeakReference<Entry> implements BooleanSupplier {
  private final int valueHash;

  /** The value is that of a key, which is about to get it. */
  EntryWatch(Entry entry, @Nullable Object value) {
    super(entry);
    this.valueHash = System.identityHashCode(value);
  }

  @Override
  public boolean getAsBoolean() {
    Entry entry = get();
    Object value = entry instanceof KeyEntry<?, ?> key ? key.value() : null;
    return entry != null
        && entry.task != null
        && (value == null || System.identityHashCode(value) == valueHash);
  }
}

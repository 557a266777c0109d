package io.timewheel.internal.engine;

import java.lang.ref.WeakReference;
import java.util.function.BooleanSupplier;

/** Says whether an entry still has its task, and does not keep it alive. The answer may be late. */
final class EntryWatch extends WeakReference<Entry> implements BooleanSupplier {
  EntryWatch(Entry entry) {
    super(entry);
  }

  @Override
  public boolean getAsBoolean() {
    Entry entry = get();
    return entry != null && entry.task != null;
  }
}

package io.timewheel;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Looks up {@link VarHandle}s in static initialisers. */
final class Handles {
  private Handles() {}

  static VarHandle field(MethodHandles.Lookup lookup, String name, Class<?> type) {
    try {
      return lookup.findVarHandle(lookup.lookupClass(), name, type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(name, e);
    }
  }
}

package io.timewheel.internal.engine;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Roughly weighs what a task holds for itself. What an earlier task held too, such as a service, is
 * left out, and so is what cannot be {@linkplain Contents read}. The first elements of a container
 * stand for the rest. It keeps no reference to a task. Reading a field can load a class, so no lock
 * may be held meanwhile. Not thread-safe.
 */
final class TaskScale {
  private static final int MAX_OBJECTS = 256;
  private static final int TABLE_SIZE = 2048;

  /** A container this small may hold parts of all kinds, so it is read whole if there is room. */
  private static final int MOST_ELEMENTS = 32;

  private static final int OBJECT_BYTES = 16;
  private static final int REFERENCE_BYTES = 4;

  /** Identity hashes of objects that were met. Each may push an older one out. */
  private int[] met = {};

  /** Of those that were met again, where the stream of new objects cannot push them out. */
  private int[] shared = {};

  long weigh(@Nullable Object task, @Nullable Object value) {
    if (shared.length == 0) { // Most applications never get here.
      met = new int[TABLE_SIZE];
      shared = new int[TABLE_SIZE];
    }
    Walk walk = new Walk();
    walk.add(task, 1);
    walk.add(value, 1);
    return walk.bytes();
  }

  /** Breadth first, so that a part which elements share is known as such before it is weighed. */
  private final class Walk {
    private final List<Object> found = new ArrayList<>();

    /** How many objects each stands for. */
    private final IdentityHashMap<Object, Double> copies = new IdentityHashMap<>();

    void add(@Nullable Object object, double standsFor) {
      if (object != null
          && copies.replace(object, 1.0) == null
          && found.size() < MAX_OBJECTS
          && !wasMet(object)) {
        found.add(object);
        copies.put(object, standsFor);
      }
    }

    long bytes() {
      double bytes = 0;
      for (int i = 0; i < found.size(); i++) {
        Object object = found.get(i);
        double standsFor = copies.getOrDefault(object, 1.0);
        // Each that waits has a share of what may yet be read, and leaves most for deeper levels.
        int share = (MAX_OBJECTS - found.size()) / (found.size() - i) / 4;
        long referenceBytes =
            addContents(object, standsFor, Math.max(1, Math.min(MOST_ELEMENTS, share)));
        bytes += standsFor * (OBJECT_BYTES + dataBytes(object) + referenceBytes);
      }
      return (long) bytes;
    }

    /** Returns the bytes that it takes to refer to them. */
    private long addContents(Object object, double standsFor, int most) {
      try {
        Contents contents = Contents.of(object, most);
        double each = Math.max(1, (double) contents.count() / Math.max(1, contents.some().size()));
        contents.some().forEach(part -> add(part, standsFor * each));
        // A map's entry is an object that refers to a key and a value.
        return contents.count() * (object instanceof Map ? OBJECT_BYTES : REFERENCE_BYTES);
      } catch (IllegalAccessException | RuntimeException changedMeanwhile) {
        return 0;
      }
    }
  }

  private static long dataBytes(Object object) {
    if (object instanceof String text) {
      return OBJECT_BYTES + (long) text.length();
    } else if (object instanceof StringBuilder text) {
      return text.capacity();
    } else if (object.getClass() == BitSet.class) {
      return ((BitSet) object).size() / Byte.SIZE;
    } else if (object.getClass().isArray() && !(object instanceof Object[])) {
      return bytesOfEach(object) * Array.getLength(object);
    }
    return 0;
  }

  private static long bytesOfEach(Object array) {
    if (array instanceof long[] || array instanceof double[]) {
      return Long.BYTES;
    } else if (array instanceof int[] || array instanceof float[]) {
      return Integer.BYTES;
    }
    return array instanceof char[] || array instanceof short[] ? Short.BYTES : 1;
  }

  private boolean wasMet(Object object) {
    int hash = System.identityHashCode(object);
    int slot = hash & (TABLE_SIZE - 1);
    if (shared[slot] == hash) {
      return true;
    }
    boolean again = met[slot] == hash;
    // They swap places, so that two shared objects with one slot are both remembered.
    met[slot] = again ? shared[slot] : hash;
    shared[slot] = again ? hash : shared[slot];
    return again;
  }
}

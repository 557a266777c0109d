package io.timewheel.internal.engine;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Roughly weighs what a task holds for itself, through {@link OpenFields} and {@link Elements}.
 * What an earlier task held too, such as a service, is left out. It keeps no reference to a task.
 * Reading a field can load a class, so no lock may be held meanwhile.
 */
final class TaskScale {
  private static final int MAX_OBJECTS = 256;
  private static final int OBJECT_BYTES = 16;
  private static final int REFERENCE_BYTES = 4;

  static {
    // A class that first fails to load on a full heap or stack stays unusable.
    var unused =
        new TaskScale().weighAgain(new TaskScale(), new ArrayList<>(List.of(Map.of(1, 1))));
  }

  /** Null until a task is weighed, which an application with few timers never needs. */
  private @Nullable Sightings sightings;

  /**
   * @param takenBackBytes what an earlier task seemed to hold for itself, but shares with this one
   * @param sharedWithPending whether that task is still pending
   * @param whole false if there may be more, behind closed fields or in what was passed over, or if
   *     more could be put in later
   */
  record Weight(long bytes, long takenBackBytes, boolean sharedWithPending, boolean whole) {}

  Weight weigh(@Nullable Object task, @Nullable Object value, Sightings.Holder holder) {
    return new Walk(sightings(), holder).weigh(task, value);
  }

  /** For a timer that has been weighed before, whose own data must not seem to be shared. */
  long weighAgain(@Nullable Object task, @Nullable Object value) {
    return new Walk(sightings(), null).weigh(task, value).bytes();
  }

  private synchronized Sightings sightings() {
    if (sightings == null) {
      sightings = new Sightings();
    }
    return sightings;
  }

  private static final class Part {
    final Object object;
    final @Nullable Part owner;

    /** More than one if it belongs to a sample. */
    double standsFor;

    /** Of all that it stands for. In the end their parts are added. */
    double bytes;

    Part(Object object, @Nullable Part owner, double standsFor) {
      this.object = object;
      this.owner = owner;
      this.standsFor = standsFor;
    }
  }

  /** Breadth first, so that a part which elements share is known as such before it is weighed. */
  private static final class Walk {
    private final Sightings sightings;

    /** Null if the walk is to leave no sightings. */
    private final Sightings.@Nullable Holder holder;

    private final SplittableRandom random;
    private final List<Part> parts = new ArrayList<>();
    private final IdentityHashMap<Object, Part> byObject = new IdentityHashMap<>();
    private Sightings.Earlier takenBack = Sightings.Earlier.NOTHING;
    private boolean whole = true;

    Walk(Sightings sightings, Sightings.@Nullable Holder holder) {
      this.sightings = sightings;
      this.holder = holder;
      this.random = new SplittableRandom(holder == null ? 0 : holder.number());
    }

    private void add(@Nullable Object object, @Nullable Part owner, double standsFor) {
      Part known = byObject.get(object);
      if (known != null) {
        known.standsFor = 1;
      } else if (object != null && parts.size() < MAX_OBJECTS) {
        Sightings.Earlier earlier = meet(object);
        if (earlier == null) {
          Part part = new Part(object, owner, standsFor);
          parts.add(part);
          byObject.put(object, part);
        } else if (earlier.bytes() > takenBack.bytes()) {
          takenBack = earlier;
        }
      }
    }

    private Sightings.@Nullable Earlier meet(Object object) {
      if (holder == null) {
        return sightings.isShared(object) ? Sightings.Earlier.NOTHING : null;
      }
      return sightings.meet(object, holder);
    }

    Weight weigh(@Nullable Object task, @Nullable Object value) {
      add(task, null, 1);
      add(value, null, 1);
      for (int i = 0; i < parts.size(); i++) {
        // Each that waits has a share of what may yet be read, and leaves most for deeper levels.
        int share = (MAX_OBJECTS - parts.size()) / (parts.size() - i) / 4;
        open(parts.get(i), Math.max(1, share));
      }
      double bytes = 0;
      for (int i = parts.size() - 1; i >= 0; i--) {
        Part part = parts.get(i);
        if (holder != null) {
          sightings.weighed(part.object, (long) (part.bytes / part.standsFor));
        }
        if (part.owner == null) {
          bytes += part.bytes;
        } else {
          part.owner.bytes += part.bytes;
        }
      }
      return new Weight(
          (long) bytes,
          takenBack.bytes(),
          takenBack.pending(),
          whole && parts.size() < MAX_OBJECTS);
    }

    private void open(Part part, int mostElements) {
      Object object = part.object;
      double standsFor = part.standsFor;
      part.bytes = standsFor * (OBJECT_BYTES + dataBytes(object));
      try {
        boolean closed = false;
        for (Optional<Field> field : OpenFields.of(object.getClass())) {
          closed |= field.isEmpty();
          whole &= field.isEmpty() || Modifier.isFinal(field.get().getModifiers());
          add(field.isEmpty() ? null : field.get().get(object), part, standsFor);
        }
        Elements elements = Elements.of(object, mostElements, random.nextInt(Integer.MAX_VALUE));
        if (elements == null) {
          whole &= !closed || isPlainValue(object);
          return;
        }
        whole &= elements.some().size() == elements.count() && cannotGrow(object);
        for (Object element : elements.some()) {
          add(element, part, standsFor * elements.count() / elements.some().size());
        }
        // A map's entry is an object that refers to a key and a value.
        int each = object instanceof Map ? OBJECT_BYTES : REFERENCE_BYTES;
        part.bytes += standsFor * elements.count() * each;
      } catch (IllegalAccessException | LinkageError | RuntimeException unreadable) {
        whole = false; // Such as a list that another thread is changing.
      }
    }
  }

  private static boolean cannotGrow(Object container) {
    return container instanceof Optional
        || container.getClass().getName().startsWith("java.util.ImmutableCollections$");
  }

  /** Common in tasks, and with closed fields that lead to nothing of the task's own. */
  private static boolean isPlainValue(Object object) {
    return object instanceof String
        || object instanceof Number
        || object instanceof Enum
        || object instanceof Class
        || object instanceof Member
        || object instanceof Optional
        || object.getClass().getName().startsWith("java.time.");
  }

  private static long dataBytes(Object object) {
    if (object instanceof String text) {
      return OBJECT_BYTES + (long) text.length();
    } else if (object instanceof StringBuilder text) {
      return text.capacity();
    } else if (object instanceof ByteBuffer buffer && buffer.isReadOnly() && !buffer.isDirect()) {
      return buffer.capacity();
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
}

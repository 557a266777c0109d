package io.timewheel.internal.engine;

import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Roughly weighs the arrays and strings that a task holds for itself. What an earlier task held
 * too, such as a service, is left out. It only reads fields, and keeps no reference to a task.
 * Reading a field can load a class, so no lock may be held meanwhile. Not thread-safe.
 */
final class TaskScale {
  private static final int MAX_OBJECTS = 256;
  private static final int TABLE_SIZE = 2048;

  /** Empty for a field that is closed. Holds only the JDK's types, so it pins no class loader. */
  private static final ClassValue<List<Optional<Field>>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Optional<Field>> computeValue(Class<?> type) {
          return referenceFieldsOf(type);
        }
      };

  /** Identity hashes of objects that were met. Each may push an older one out. */
  private int[] met = {};

  /** Of those that were met again, where the stream of new objects cannot push them out. */
  private int[] shared = {};

  /**
   * @param whole false if there may be more, behind fields that are closed or too many
   */
  record Weight(long bytes, boolean whole) {}

  Weight weigh(@Nullable Object task, @Nullable Object value) {
    if (shared.length == 0) { // Most applications never get here.
      met = new int[TABLE_SIZE];
      shared = new int[TABLE_SIZE];
    }
    List<Object> found = new ArrayList<>();
    boolean whole = add(task, found) && add(value, found);
    long bytes = 0;
    for (int i = 0; i < found.size(); i++) {
      Object object = found.get(i);
      if (object instanceof String text) {
        bytes += text.length();
      } else if (object instanceof Object[] elements) {
        bytes += 4L * elements.length;
        whole &= addElements(elements, found);
      } else if (object.getClass().isArray()) {
        bytes += (object instanceof byte[] ? 1L : 4L) * Array.getLength(object);
      } else if (object instanceof Optional<?> optional) {
        whole &= add(optional.orElse(null), found);
      } else if (object.getClass() == AtomicReference.class) {
        whole &= add(((AtomicReference<?>) object).get(), found);
      } else {
        whole &= addFields(object, found);
      }
    }
    return new Weight(bytes, whole);
  }

  private boolean addElements(Object[] elements, List<Object> found) {
    boolean whole = elements.length <= MAX_OBJECTS;
    for (int i = 0; i < Math.min(elements.length, MAX_OBJECTS); i++) {
      whole &= add(elements[i], found);
    }
    return whole;
  }

  private boolean addFields(Object object, List<Object> found) {
    boolean whole = true;
    for (Optional<Field> field : FIELDS.get(object.getClass())) {
      try {
        whole &= field.isPresent() && add(field.get().get(object), found);
      } catch (IllegalAccessException | LinkageError | RuntimeException unreadable) {
        whole = false;
      }
    }
    return whole;
  }

  private static List<Optional<Field>> referenceFieldsOf(Class<?> owner) {
    List<Optional<Field>> fields = new ArrayList<>();
    try {
      for (Class<?> type = owner; type != null; type = type.getSuperclass()) {
        for (Field field : type.getDeclaredFields()) {
          if (!Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive()) {
            fields.add(field.trySetAccessible() ? Optional.of(field) : Optional.empty());
          }
        }
      }
    } catch (LinkageError | RuntimeException typeCannotBeLoaded) {
      fields.add(Optional.empty());
    }
    return fields;
  }

  /** Returns false if the object would have counted, but there are too many. */
  private boolean add(@Nullable Object object, List<Object> found) {
    if (object == null || holdsNothingOfItsOwn(object) || wasMet(object)) {
      return true;
    }
    return found.size() < MAX_OBJECTS && found.add(object);
  }

  private boolean wasMet(Object object) {
    int hash = System.identityHashCode(object);
    int slot = hash & (TABLE_SIZE - 1);
    if (shared[slot] == hash || met[slot] == hash) {
      shared[slot] = hash;
      return true;
    }
    met[slot] = hash;
    return false;
  }

  /** Common in tasks, and with fields that are closed. */
  private static boolean holdsNothingOfItsOwn(Object object) {
    return object instanceof Number
        || object instanceof Enum
        || object instanceof Class
        || object instanceof Member
        || object instanceof Reference
        || object.getClass().getName().startsWith("java.time.");
  }
}

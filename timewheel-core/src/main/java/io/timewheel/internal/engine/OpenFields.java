package io.timewheel.internal.engine;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The reference fields of a class, each empty if reflection may not read it. Those of the JDK are
 * empty even if they have been opened, so that no weak reference is followed.
 */
final class OpenFields {
  /** Holds only the JDK's types, so it pins no class loader. */
  private static final ClassValue<List<Optional<Field>>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Optional<Field>> computeValue(Class<?> type) {
          return find(type);
        }
      };

  private OpenFields() {}

  /** The first call for a class loads the types of its fields. */
  static List<Optional<Field>> of(Class<?> type) {
    return FIELDS.get(type);
  }

  static boolean isOfTheJdk(Class<?> type) {
    return type.getName().startsWith("java.");
  }

  private static List<Optional<Field>> find(Class<?> owner) {
    List<Optional<Field>> fields = new ArrayList<>();
    try {
      for (Class<?> type = owner; type != null; type = type.getSuperclass()) {
        for (Field field : type.getDeclaredFields()) {
          if (!Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive()) {
            boolean open = !isOfTheJdk(type) && field.trySetAccessible();
            fields.add(open ? Optional.of(field) : Optional.empty());
          }
        }
      }
    } catch (LinkageError | RuntimeException typeCannotBeLoaded) {
      fields.add(Optional.empty());
    }
    return fields;
  }
}

package io.timewheel.internal.engine;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;

/**
 * The reference fields of a class that reflection may read. Those of the JDK are left out even if
 * they have been opened, so that no weak reference is followed.
 */
final class OpenFields {
  /** Holds only the JDK's types, so it pins no class loader. */
  private static final ClassValue<List<Field>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          return find(type);
        }
      };

  private OpenFields() {}

  /** The first call for a class loads the types of its fields. */
  static List<Field> of(Class<?> type) {
    return FIELDS.get(type);
  }

  static boolean isOfTheJdk(Class<?> type) {
    return type.getName().startsWith("java.");
  }

  private static List<Field> find(Class<?> owner) {
    List<Field> fields = new ArrayList<>();
    try {
      for (Class<?> type = owner; !isOfTheJdk(type); type = type.getSuperclass()) {
        for (Field field : type.getDeclaredFields()) {
          if (!Modifier.isStatic(field.getModifiers())
              && !field.getType().isPrimitive()
              && field.trySetAccessible()) {
            fields.add(field);
          }
        }
      }
      return fields;
    } catch (LinkageError | RuntimeException typeCannotBeLoaded) {
      return fields;
    }
  }
}

package io.timewheel.internal.engine;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What an object refers to, as far as that can be read without running the application's code or
 * taking a lock. The JDK's fields are closed, so its plain containers are read through their
 * methods. Its wrappers are not, since they may wrap a collection that loads lazily.
 *
 * @param some all of them, or the first few of a container's
 * @param count how many there are in all
 */
record Contents(List<@Nullable Object> some, long count) {
  private static final int SAMPLE_SIZE = 4;

  private static final Pattern PLAIN_CONTAINER =
      Pattern.compile(
          "java\\.util\\.(Array(List|Deque)|Linked(List|Hash(Map|Set))|(Hash|Tree)(Map|Set)"
              + "|(Enum|IdentityHash)Map|PriorityQueue|Arrays\\$ArrayList|Collections\\$Singleton\\w+"
              + "|ImmutableCollections\\$(List|Set|Map)(1|12|N)"
              + "|concurrent\\.(Concurrent|CopyOnWrite)\\w+(\\$KeySetView)?)");

  /** Those that are called here, or that these call in turn. */
  private static final Set<String> READING_METHODS =
      Set.of("size", "iterator", "listIterator", "entrySet");

  // These hold only the JDK's types, so they pin no class loader.
  private static final ClassValue<Boolean> IS_PLAIN_CONTAINER =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return isPlainContainer(type);
        }
      };
  private static final ClassValue<List<Field>> OPEN_FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          return openReferenceFieldsOf(type);
        }
      };

  /**
   * Throws if another thread changes a container meanwhile.
   *
   * @param most a container with more elements or entries than this is only sampled
   */
  static Contents of(Object object, int most) throws IllegalAccessException {
    if (object instanceof Object[] array) {
      return ofCollection(Arrays.asList(array), most);
    } else if (object instanceof Collection<?> all && IS_PLAIN_CONTAINER.get(all.getClass())) {
      return ofCollection(all, most);
    } else if (object instanceof Map<?, ?> map && IS_PLAIN_CONTAINER.get(map.getClass())) {
      return ofMap(map, most);
    } else if (object instanceof Buffer buffer) {
      return ofOne(buffer.hasArray() ? buffer.array() : null);
    } else if (object instanceof Optional<?> optional) {
      return ofOne(optional.orElse(null));
    } else if (object instanceof AtomicReference<?> reference) {
      return ofOne(reference.get());
    } else if (object.getClass() == CompletableFuture.class) {
      var future = (CompletableFuture<?>) object;
      return ofOne(future.isCompletedExceptionally() ? null : future.getNow(null));
    }
    List<@Nullable Object> values = new ArrayList<>();
    for (Field field : OPEN_FIELDS.get(object.getClass())) {
      values.add(field.get(object));
    }
    return new Contents(values, values.size());
  }

  private static Contents ofOne(@Nullable Object value) {
    return new Contents(Collections.singletonList(value), 1);
  }

  private static Contents ofCollection(Collection<?> all, int most) {
    List<@Nullable Object> some = new ArrayList<>();
    int size = all.size();
    int wanted = wantedOf(size, most);
    for (var elements = all.iterator(); some.size() < wanted && elements.hasNext(); ) {
      some.add(elements.next());
    }
    return new Contents(some, size);
  }

  private static Contents ofMap(Map<?, ?> map, int most) {
    List<@Nullable Object> some = new ArrayList<>();
    int size = map.size();
    int wanted = 2 * wantedOf(size, most);
    for (var entries = map.entrySet().iterator(); some.size() < wanted && entries.hasNext(); ) {
      Map.Entry<?, ?> entry = entries.next();
      some.add(entry.getKey());
      some.add(entry.getValue());
    }
    return new Contents(some, 2L * size);
  }

  private static int wantedOf(int size, int most) {
    return size <= most ? size : Math.min(most, SAMPLE_SIZE);
  }

  /** A subclass is one too, unless it changes how it is read. */
  private static boolean isPlainContainer(Class<?> type) {
    if (isOfTheJdk(type)) {
      return PLAIN_CONTAINER.matcher(type.getName()).matches();
    }
    try {
      return isPlainContainer(type.getSuperclass())
          && Arrays.stream(type.getMethods())
              .filter(method -> READING_METHODS.contains(method.getName()))
              .allMatch(method -> isOfTheJdk(method.getDeclaringClass()));
    } catch (LinkageError | RuntimeException typeCannotBeLoaded) {
      return false;
    }
  }

  /** Leaves out the JDK's even if they have been opened, so that no weak reference is followed. */
  private static List<Field> openReferenceFieldsOf(Class<?> owner) {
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
    } catch (LinkageError | RuntimeException typeCannotBeLoaded) {
      return List.of();
    }
    return fields;
  }

  private static boolean isOfTheJdk(Class<?> type) {
    return type.getName().startsWith("java.");
  }
}

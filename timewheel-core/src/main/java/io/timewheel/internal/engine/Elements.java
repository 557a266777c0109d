package io.timewheel.internal.engine;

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
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What an array or one of the JDK's plain containers holds. The JDK's fields are closed, so it is
 * read through methods, and only through those that take no lock and run none of the application's
 * code. That rules out wrappers, which may wrap a collection that loads lazily, and sorted sets,
 * which may be views that call a comparator.
 *
 * @param some all of them, or a sample. Of a map, both keys and values
 * @param count how many there are in all
 */
record Elements(List<@Nullable Object> some, long count) {
  private static final int SAMPLE_SIZE = 4;

  /** A sample is spread over so many of the first. */
  private static final int WINDOW = 64;

  /** A linked queue does not know its size. */
  private static final int MOST_COUNTED = 4096;

  private static final Pattern PLAIN_CONTAINER =
      Pattern.compile(
          "java\\.util\\.(Array(List|Deque)|Linked(List|Hash(Map|Set))|HashSet|PriorityQueue"
              + "|(Hash|Tree|Enum|IdentityHash)Map|Arrays\\$ArrayList|Collections\\$Singleton\\w+"
              + "|ImmutableCollections\\$(List|Set|Map)(1|12|N)|KeyValueHolder|AbstractMap\\$Simple\\w+"
              + "|concurrent\\.(Concurrent(\\w+Map(\\$KeySetView)?|Linked\\w+)|CopyOnWrite\\w+))");

  /** Those that are called here, or that these call in turn. */
  private static final Set<String> READING_METHODS =
      Set.of("size", "iterator", "listIterator", "entrySet", "getKey", "getValue");

  private static final ClassValue<Boolean> IS_PLAIN =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return isPlain(type);
        }
      };

  /**
   * Null if it is no such container, or a holder of one value that has none. Throws if another
   * thread changes a container meanwhile.
   *
   * @param most a container with more elements or entries than this is only sampled
   * @param offset any number from zero up, which decides where a sample falls
   */
  static @Nullable Elements of(Object object, int most, int offset) {
    List<@Nullable Object> some = new ArrayList<>();
    if (object instanceof Object[] array) {
      return new Elements(some, pick(Arrays.asList(array), most, offset, some::add));
    } else if (object instanceof Collection<?> all && IS_PLAIN.get(all.getClass())) {
      return new Elements(some, pick(all, most, offset, some::add));
    } else if (object instanceof Map<?, ?> map && IS_PLAIN.get(map.getClass())) {
      return new Elements(some, 2L * pick(map.entrySet(), most, offset, e -> addBoth(e, some)));
    } else if (object instanceof Map.Entry<?, ?> entry && IS_PLAIN.get(entry.getClass())) {
      addBoth(entry, some);
      return new Elements(some, 2);
    }
    Object value = onlyValueOf(object);
    return value == null ? null : new Elements(Collections.singletonList(value), 1);
  }

  private static @Nullable Object onlyValueOf(Object object) {
    if (object instanceof Buffer buffer && buffer.hasArray()) {
      return buffer.array();
    } else if (object instanceof Optional<?> optional) {
      return optional.orElse(null);
    } else if (object instanceof AtomicReference<?> reference) {
      return reference.get();
    } else if (object.getClass() == CompletableFuture.class) {
      var future = (CompletableFuture<?>) object;
      return future.isCompletedExceptionally() ? null : future.getNow(null);
    }
    return null;
  }

  private static void addBoth(Map.Entry<?, ?> entry, List<@Nullable Object> some) {
    some.add(entry.getKey());
    some.add(entry.getValue());
  }

  /** Returns how many there are in all. */
  private static <T> int pick(Collection<T> all, int most, int offset, Consumer<T> picked) {
    int size = sizeOf(all);
    int window = Math.min(size, WINDOW);
    int wanted = size <= most ? window : Math.min(most, SAMPLE_SIZE);
    var elements = all.iterator();
    for (int i = 0; i < window && elements.hasNext(); i++) {
      T element = elements.next();
      if ((i + offset % window) * wanted % window < wanted) {
        picked.accept(element);
      }
    }
    return size;
  }

  private static int sizeOf(Collection<?> all) {
    if (!(all instanceof ConcurrentLinkedQueue || all instanceof ConcurrentLinkedDeque)) {
      return all.size();
    }
    int counted = 0;
    for (var elements = all.iterator(); counted < MOST_COUNTED && elements.hasNext(); counted++) {
      elements.next();
    }
    return counted;
  }

  /** A subclass is plain too, unless it changes how it is read. */
  private static boolean isPlain(Class<?> type) {
    if (OpenFields.isOfTheJdk(type)) {
      return PLAIN_CONTAINER.matcher(type.getName()).matches();
    }
    try {
      return isPlain(type.getSuperclass())
          && Arrays.stream(type.getMethods())
              .filter(method -> READING_METHODS.contains(method.getName()))
              .allMatch(method -> OpenFields.isOfTheJdk(method.getDeclaringClass()));
    } catch (LinkageError | RuntimeException typeCannotBeLoaded) {
      return false;
    }
  }
}

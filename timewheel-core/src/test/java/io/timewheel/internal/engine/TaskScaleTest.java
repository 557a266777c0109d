package io.timewheel.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.SoftReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TaskScaleTest {
  private static final long SMALL = 500;

  private final TaskScale scale = new TaskScale();
  private long timers;

  private record Pair(Object first, Object second) {}

  private static Runnable holding(Object first, Object second) {
    return () -> System.out.println(new Pair(first, second));
  }

  private record Timer(long number) implements Sightings.Holder {
    @Override
    public boolean isPending() {
      return true;
    }

    @Override
    public void shares(long bytes) {}
  }

  private TaskScale.Weight weigh(Object task, Object value) {
    return scale.weigh(task, value, new Timer(++timers));
  }

  private long weigh(Object held) {
    return weigh(holding(held, null), null).bytes();
  }

  @Test
  void weighsWhatALambdaHasCapturedAndAKeysValue() {
    var task = holding(new byte[5000], new Pair("x".repeat(3000), null));
    assertThat(weigh(task, new long[250]).bytes()).isBetween(10_000L, 10_000 + SMALL);
  }

  @Test
  void idsTimesAndFuturesAreSmall() {
    var times = new Pair(ZonedDateTime.now(ZoneOffset.UTC), TimeUnit.DAYS);
    var failed = CompletableFuture.failedFuture(new IllegalStateException());
    assertThat(weigh(List.of(UUID.randomUUID(), times, new CompletableFuture<>(), failed)))
        .isLessThan(SMALL);
  }

  @Test
  void aTaskIsWeighedWholeOnlyIfNothingOfItIsClosedOrPassedOver() {
    var plain =
        new Pair(List.of("id", UUID.randomUUID(), 1234L), ZonedDateTime.now(ZoneOffset.UTC));
    assertThat(weigh(holding(plain, TimeUnit.DAYS), null).whole()).isTrue();
    assertThat(weigh(new CompletableFuture<>(), null).whole()).isFalse();
    assertThat(weigh(Collections.unmodifiableList(new ArrayList<>()), null).whole()).isFalse();
    assertThat(weigh(parts(), null).whole()).isFalse();
  }

  @Test
  void norIfItCanBeFilledLater() {
    for (Object held :
        List.of(new Holder(), new ArrayList<>(), new Object[1], new AtomicReference<>("a"))) {
      assertThat(weigh(held, null).whole()).as("%s", held).isFalse();
    }
  }

  @Test
  void aServiceCountsOnlyForTheFirstTask() {
    var service = new Pair(new byte[100_000], new ArrayList<>());
    assertThat(weigh(service)).isGreaterThan(100_000);
    for (int i = 0; i < 20_000; i++) {
      assertThat(weigh(holding(service, new byte[10]), null).bytes()).isLessThan(SMALL);
    }
  }

  @Test
  void andSoDoTwoWhoseHashesEndAlike() {
    Map<Integer, Object> byHash = new HashMap<>();
    Object one;
    Object other;
    do {
      one = new byte[5000];
      other = byHash.put(System.identityHashCode(one) & 0xffff, one);
    } while (other == null);
    for (Object service : List.of(one, one, other, other)) {
      var unused = weigh(service, null);
    }
    assertThat(weigh(one, other).bytes()).isZero();
  }

  /** A hundred arrays of 1,000 bytes. */
  private static List<byte[]> parts() {
    return Stream.generate(() -> new byte[1000]).limit(100).toList();
  }

  private static Map<Integer, byte[]> partsByHash() {
    return parts().stream().collect(Collectors.toMap(Object::hashCode, part -> part, (a, b) -> a));
  }

  private static final class Document extends LinkedHashMap<Integer, byte[]> {
    private static final long serialVersionUID = 1;

    Document() {
      super(partsByHash());
    }
  }

  private static final class Message extends HashMap<String, String> {
    private static final long serialVersionUID = 1;

    @SuppressWarnings("unused") // Only weighed.
    final byte[] body;

    Message(byte[] body) {
      this.body = body;
    }
  }

  private static Map<Integer, Object> headersAnd(int headers, byte[] body) {
    Map<Integer, Object> message = new LinkedHashMap<>();
    for (int i = 0; i < headers; i++) {
      message.put(i, "value");
    }
    message.put(headers, body);
    return message;
  }

  static Stream<Supplier<Object>> holdersOf100Kilobytes() {
    return Stream.of(
        TaskScaleTest::parts,
        Document::new,
        () -> parts().toArray(),
        () -> Arrays.asList(parts().toArray()),
        () -> new ArrayList<>(parts()),
        () -> new ArrayDeque<>(parts()),
        () -> new HashSet<Object>(parts()),
        () -> Set.copyOf(parts()),
        () -> new CopyOnWriteArrayList<>(parts()),
        () -> new ConcurrentLinkedQueue<>(parts()),
        () -> new HashMap<>(partsByHash()),
        () -> new TreeMap<>(partsByHash()),
        () -> new ConcurrentHashMap<>(partsByHash()),
        () -> Map.copyOf(partsByHash()),
        () -> Map.of("a", 1, "b", 2, "c", 3, "d", 4, "e", 5, "f", 6, "g", new int[25_000]),
        () -> Collections.singleton(new char[50_000]),
        () -> ByteBuffer.allocate(100_000),
        () -> new StringBuilder("x".repeat(50_000)).append("y".repeat(50_000)).reverse(),
        () -> new BitSet(800_000),
        () -> ByteBuffer.allocate(100_000).asReadOnlyBuffer(),
        () -> Map.entry("key", parts()),
        () -> new Message(new byte[100_000]),
        () -> headersAnd(40, new byte[100_000]),
        () -> Optional.of(parts()),
        () -> new AtomicReference<>(parts()),
        () -> CompletableFuture.completedFuture(parts()));
  }

  @ParameterizedTest
  @MethodSource("holdersOf100Kilobytes")
  void looksIntoTheJdksContainers(Supplier<Object> holder) {
    assertThat(weigh(holder.get())).isBetween(100_000L, 110_000L);
  }

  @Test
  void containersInContainersAreWeighedToTheirDepth() {
    assertThat(weigh(tree(5))).isBetween(100_000L * 100, 100_000L * 130);
  }

  private static Object tree(int depth) {
    return depth == 0 ? new byte[100] : Stream.generate(() -> tree(depth - 1)).limit(10).toList();
  }

  @Test
  void aSampleFindsALargeLastElementOftenEnough() {
    long total = 0;
    for (int task = 0; task < 100; task++) {
      total += weigh(Stream.generate(() -> headersAnd(5, new byte[5000])).limit(20).toList());
    }
    assertThat(total / 100).isBetween(80_000L, 130_000L);
  }

  @Test
  void aWeightThatTurnsOutToBeSharedIsTakenBackOnce() {
    byte[] shard = new byte[100_000];
    long bytes = weigh(shard, null).bytes();
    for (int i = 0; i < 10; i++) {
      assertThat(weigh(null, null)).isEqualTo(new TaskScale.Weight(0, 0, false, true));
    }
    assertThat(weigh(shard, null)).isEqualTo(new TaskScale.Weight(0, bytes, true, true));
    assertThat(weigh(shard, null)).isEqualTo(new TaskScale.Weight(0, 0, false, true));
  }

  @Test
  void butNotForASecondTimerThatIsSetWithTheFirst() {
    byte[] payload = new byte[100_000];
    assertThat(weigh(payload, null).bytes()).isGreaterThan(100_000);
    assertThat(weigh(payload, null)).isEqualTo(new TaskScale.Weight(0, 0, false, true));
  }

  @Test
  void whatTheElementsShareCountsOnce() {
    byte[] common = new byte[100_000];
    assertThat(weigh(Stream.generate(() -> new Pair(common, null)).limit(1000).toList()))
        .isBetween(100_000L, 130_000L);
  }

  @Test
  void whatTheCollectorMayTakeOrIsOutsideTheHeapIsLeftOut() {
    assertThat(weigh(new Pair(new SoftReference<>(parts()), ByteBuffer.allocateDirect(100_000))))
        .isLessThan(SMALL);
  }

  private static final class Lazy extends ArrayList<Object> {
    private static final long serialVersionUID = 1;

    @Override
    public Iterator<Object> iterator() {
      throw new AssertionError("loaded");
    }
  }

  @Test
  void theApplicationsCodeIsNeverRun() {
    assertThat(weigh(new Lazy())).isLessThan(SMALL);
    assertThat(weigh(Collections.unmodifiableList(new Lazy()))).isLessThan(SMALL);

    var comparisons = new AtomicInteger();
    var sorted =
        new TreeSet<Integer>(
            (a, b) -> {
              comparisons.incrementAndGet();
              return a.compareTo(b);
            });
    sorted.addAll(List.of(1, 2, 3));
    Set<Integer> view = sorted.headSet(3);
    comparisons.set(0);
    assertThat(weigh(view)).isLessThan(SMALL);
    assertThat(comparisons).hasValue(0);
  }

  @Test
  void norIsItsLockWaitedFor() {
    Collection<byte[]> locked = Collections.synchronizedList(parts());
    synchronized (locked) {
      assertThat(CompletableFuture.supplyAsync(() -> weigh(locked)).join()).isLessThan(SMALL);
    }
  }

  /** Loaded apart, by a loader that cannot give the type of its field. */
  public static final class Holder {
    public Pair pair;
  }

  @Test
  void aClassLoaderThatFailsOnlyHidesWhatATaskHolds() throws Exception {
    URL[] path = {Holder.class.getProtectionDomain().getCodeSource().getLocation()};
    try (var loader =
        new URLClassLoader(path, null) {
          @Override
          protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (name.endsWith("Pair")) {
              throw new IllegalStateException("zip file closed");
            }
            return super.findClass(name);
          }
        }) {
      Object task = loader.loadClass(Holder.class.getName()).getConstructor().newInstance();
      assertThat(weigh(task, new byte[5000]).bytes()).isBetween(5000L, 5000 + SMALL);
    }
  }

  @Test
  void aLongChainIsNotFollowedToItsEnd() {
    Object chain = new byte[1_000_000];
    for (int i = 0; i < 100_000; i++) {
      chain = new Pair(chain, null);
    }
    assertThat(weigh(chain)).isLessThan(10_000);
  }

  @Test
  void aCycleIsWeighedOnce() {
    Object[] cycle = {new byte[5000], null};
    cycle[1] = cycle;
    assertThat(weigh(cycle)).isBetween(5000L, 5000 + SMALL);
  }
}

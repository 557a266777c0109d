package io.timewheel.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.internal.engine.TaskScale.Weight;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class TaskScaleTest {
  private final TaskScale scale = new TaskScale();

  private record Pair(Object first, Object second) {}

  private static Runnable holding(Object first, Object second) {
    return () -> System.out.println(new Pair(first, second));
  }

  @Test
  void weighsWhatALambdaHasCapturedAndAKeysValue() {
    assertThat(scale.weigh(holding(new byte[5000], new Pair("x".repeat(300), null)), new byte[20]))
        .isEqualTo(new Weight(5320, true));
  }

  @Test
  void idsAndTimesWeighNothing() {
    var times = new Pair(ZonedDateTime.now(ZoneOffset.UTC), TimeUnit.DAYS);
    assertThat(scale.weigh(holding(UUID.randomUUID(), times), 123_456L))
        .isEqualTo(new Weight(0, true));
  }

  @Test
  void aServiceCountsOnlyForTheFirstTask() {
    var service = new Pair(new byte[100_000], new ArrayList<>());
    assertThat(scale.weigh(holding(service, null), null)).isEqualTo(new Weight(100_000, false));
    for (int i = 0; i < 20_000; i++) {
      assertThat(scale.weigh(holding(service, new byte[10]), null).bytes()).isLessThanOrEqualTo(10);
    }
  }

  @Test
  void looksIntoTheJdksHoldersOfOneValue() {
    assertThat(scale.weigh(Optional.of(new byte[10]), new AtomicReference<>(new byte[200])))
        .isEqualTo(new Weight(210, true));
  }

  /** Loaded apart, by a loader that cannot give the type of its field. */
  public static final class Holder {
    public Pair pair;
  }

  @Test
  void aClassLoaderThatFailsOnlyMakesATaskClosed() throws Exception {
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
      assertThat(scale.weigh(task, null)).isEqualTo(new Weight(0, false));
    }
  }

  @Test
  void aClassOfTheJdkMayHideMore() {
    assertThat(scale.weigh(holding(List.of(new byte[5000]), null), null).whole()).isFalse();
  }

  @Test
  void aLongChainIsNotFollowedToItsEnd() {
    Object chain = new byte[5000];
    for (int i = 0; i < 100_000; i++) {
      chain = new Pair(chain, null);
    }
    assertThat(scale.weigh(chain, null)).isEqualTo(new Weight(0, false));
  }

  @Test
  void aCycleIsWeighedOnce() {
    Object[] cycle = {new byte[5000], null};
    cycle[1] = cycle;
    assertThat(scale.weigh(cycle, null)).isEqualTo(new Weight(5008, true));
  }
}

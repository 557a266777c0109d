package io.timewheel.bench;

import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.BenchmarkParams;

/** Calls for a random key of an expiring map, which all threads share. */
@State(Scope.Benchmark)
public class Maps {
  @Param("ExpiringMap")
  public String subject;

  @Param("1000000")
  public int pending;

  private Expiring map;
  private String[] keys;

  @Setup
  public void open(BenchmarkParams params) {
    map = Expiring.named(subject, params.getBenchmark().endsWith("touch"), value -> {});
    keys = IntStream.range(0, pending).mapToObj(i -> "session-" + i).toArray(String[]::new);
    SplittableRandom random = new SplittableRandom(1);
    for (String key : keys) {
      map.put(key, 0L, Duration.ofNanos(Operations.backgroundDelay(random)));
    }
    System.gc();
  }

  @TearDown
  public void close() {
    map.close();
  }

  @Benchmark
  public Long get() {
    return map.get(anyKey());
  }

  @Benchmark
  public void put() {
    map.put(anyKey(), 1L);
  }

  @Benchmark
  public void touch() {
    map.touch(anyKey());
  }

  private String anyKey() {
    return keys[ThreadLocalRandom.current().nextInt(pending)];
  }
}

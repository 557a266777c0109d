package io.timewheel.internal.engine;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.List;

/** The heap of this JVM, under any collector. */
final class JvmHeap implements Heap {
  private final Runtime runtime = Runtime.getRuntime();

  /**
   * Loaded late: most applications never get near the limit, and the management classes are slow.
   */
  private static final class Pools {
    static final List<MemoryPoolMXBean> HEAP =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .toList();
  }

  @Override
  public long maxBytes() {
    return runtime.maxMemory();
  }

  @Override
  public long usedBytes() {
    return runtime.totalMemory() - runtime.freeMemory();
  }

  @Override
  public long bytesAfterCollection() {
    long bytes = 0;
    for (MemoryPoolMXBean pool : Pools.HEAP) {
      // Only the old generation supports a threshold. Its own figure for "after collection" is not
      // updated by young collections, which are what fills it.
      MemoryUsage usage =
          pool.isUsageThresholdSupported() ? pool.getUsage() : pool.getCollectionUsage();
      bytes += usage == null ? 0 : usage.getUsed();
    }
    return bytes;
  }

  @Override
  public void collect() {
    System.gc();
  }

  @Override
  public long nanoTime() {
    return System.nanoTime();
  }
}

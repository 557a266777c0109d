package io.timewheel.internal.engine;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.function.LongSupplier;

/** The heap of this JVM, under any collector. */
final class JvmHeap implements Heap {
  private final Runtime runtime = Runtime.getRuntime();
  private final LongSupplier totalBytes = runtime::totalMemory;
  private final LongSupplier freeBytes = runtime::freeMemory;

  /**
   * Looked up now, though most applications never need them: a class that first fails to load on a
   * full heap or stack stays unusable.
   */
  private final List<MemoryPoolMXBean> pools =
      ManagementFactory.getMemoryPoolMXBeans().stream()
          .filter(pool -> pool.getType() == MemoryType.HEAP)
          .toList();

  private final boolean hasEden = pools.stream().anyMatch(pool -> pool.getName().contains("Eden"));

  private final boolean parallel =
      pools.stream().anyMatch(pool -> pool.getName().startsWith("PS "));

  private final boolean shenandoah =
      pools.stream().anyMatch(pool -> pool.getName().startsWith("Shenandoah"));

  private final SoftPadding padding =
      new SoftPadding(runtime.maxMemory(), this::usedBytesWithPadding);

  private final List<String> options = ManagementFactory.getRuntimeMXBean().getInputArguments();

  private final boolean collectsOnRequest = !options.contains("-XX:+DisableExplicitGC");

  private final boolean mayPad = mayPad(Runtime.version().feature(), options);

  /** The collector's last figure, and how much of it was padding. */
  private long collectedBytes;

  private long collectedPaddingBytes;

  JvmHeap() {
    var unused = bytesAfterCollection(); // Loads the rest.
  }

  /**
   * The JVM's own figure counts a survivor space, which the parallel collector cannot keep full,
   * and the twentieth that Shenandoah keeps for itself.
   */
  @Override
  public long maxBytes() {
    long max = runtime.maxMemory();
    if (!parallel) {
      return shenandoah ? max - max / 20 : max;
    }
    long usable = 0;
    for (MemoryPoolMXBean pool : pools) {
      if (!pool.getName().contains("Survivor")) {
        usable += Math.max(0, pool.getUsage().getMax());
      }
    }
    return Math.min(max, usable);
  }

  @Override
  public long usedBytes() {
    return usedBytesWithPadding() - padding.heldBytes();
  }

  private long usedBytesWithPadding() {
    return usedOf(totalBytes, freeBytes);
  }

  /** A heap that is resized between two readings would seem far emptier or fuller than it is. */
  static long usedOf(LongSupplier totalBytes, LongSupplier freeBytes) {
    while (true) {
      long total = totalBytes.getAsLong();
      long free = freeBytes.getAsLong();
      if (totalBytes.getAsLong() == total) {
        return total - free;
      }
    }
  }

  @Override
  public long bytesAfterCollection() {
    long bytes = 0;
    for (MemoryPoolMXBean pool : pools) {
      // Beside an eden, only the old generation supports a threshold. Its own figure for "after
      // collection" is not updated by young collections, which are what fills it.
      boolean old = hasEden && pool.isUsageThresholdSupported();
      MemoryUsage usage = old ? pool.getUsage() : pool.getCollectionUsage();
      bytes += usage == null ? 0 : usage.getUsed();
    }
    if (bytes != collectedBytes) {
      collectedBytes = bytes;
      collectedPaddingBytes = padding.heldBytes();
    }
    return bytes - collectedPaddingBytes;
  }

  @Override
  public boolean collect() {
    Reference<Object> probe = new WeakReference<>(new Object());
    System.gc();
    return probe.refersTo(null);
  }

  @Override
  public boolean collectsOnRequest() {
    return collectsOnRequest;
  }

  @Override
  public boolean collectsConcurrently() {
    return !hasEden;
  }

  @Override
  public long pad(long bytes) {
    return mayPad ? padding.resize(bytes) : UNKNOWN;
  }

  /**
   * Before Java 20, ZGC now and then runs out of memory without clearing soft references
   * (JDK-8289838). The padding catches that error, unless the JVM is set to act on it first.
   */
  static boolean mayPad(int javaVersion, List<String> options) {
    return javaVersion >= 20
        || !options.contains("-XX:+UseZGC")
        || options.stream()
            .noneMatch(option -> option.matches("-XX:(\\+\\w+)?OnOutOfMemoryError.*"));
  }

  @Override
  public long nanoTime() {
    return System.nanoTime();
  }
}

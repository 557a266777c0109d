package io.timewheel.internal.worker;

import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What an engine is built from.
 *
 * @param name what the names of its threads start with
 * @param maxStripes a power of two
 * @param errorHandler gets the failures that nobody else would see
 * @param threadFactory makes the workers; null for plain threads
 */
public record EngineConfig(
    String name,
    boolean daemon,
    long tickNanos,
    LongSupplier nanoTime,
    int maxStripes,
    long maxPending,
    Consumer<? super Throwable> errorHandler,
    RunHooks hooks,
    @Nullable ThreadFactory threadFactory,
    int maxWorkers) {}

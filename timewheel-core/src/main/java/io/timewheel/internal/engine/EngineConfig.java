package io.timewheel.internal.engine;

import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * What an engine is built from.
 *
 * @param name what the names of its threads start with
 * @param stripes a power of two
 * @param maxPending {@link PendingLimit#BY_HEAP} for no fixed number
 * @param errorHandler gets the failures that nobody else would see
 */
public record EngineConfig(
    String name,
    boolean daemon,
    long tickNanos,
    LongSupplier nanoTime,
    int stripes,
    long maxPending,
    Consumer<? super Throwable> errorHandler,
    RunHooks hooks) {}

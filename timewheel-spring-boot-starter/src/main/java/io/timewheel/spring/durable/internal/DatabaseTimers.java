package io.timewheel.spring.durable.internal;

import io.timewheel.spring.durable.DurableTimers;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.util.Assert;

/**
 * {@link DurableTimers} as the starter registers it. An instance with no handler can schedule and
 * cancel, but starts no thread and claims nothing.
 */
public class DatabaseTimers
    implements DurableTimers, InitializingBean, SmartLifecycle, DisposableBean {
  private static final int MAX_PAYLOAD_BYTES = 64 * 1024;
  private static final Instant END_OF_TIME = Instant.parse("9999-01-01T00:00:00Z");

  private final TimerStore store;
  private final Engine.Starter engines;
  private final Handlers handlers;
  private final Supplier<PayloadCodec> codec;
  private final DurableSettings settings;
  private final Timing timing;
  private final OwnThreads threads;
  private final Instance instance = new Instance();

  /** Between a start and a stop, even with no handler: the first one may come later. */
  private volatile boolean started;

  private volatile @Nullable Worker worker;

  /** Only keeps its arguments. The database is first used by {@link #afterPropertiesSet}. */
  public DatabaseTimers(
      TimerStore store,
      Engine.Starter engines,
      Handlers handlers,
      Supplier<PayloadCodec> codec,
      DurableSettings settings,
      Timing timing,
      OwnThreads threads) {
    this.store = store;
    this.engines = engines;
    this.handlers = handlers;
    this.codec = codec;
    this.settings = settings;
    this.timing = timing;
    this.threads = threads;
  }

  @Override
  public void afterPropertiesSet() {
    store.prepare();
    handlers.onAdded(this::startWorkerIfNeeded);
  }

  @Override
  public void schedule(String name, String key, Instant dueAt, @Nullable Object payload) {
    TimerId id = TimerId.of(name, key);
    Assert.isTrue(
        dueAt != null && !dueAt.isBefore(Instant.EPOCH) && dueAt.isBefore(END_OF_TIME),
        () -> "A durable timer must be due between 1970 and 9998, but is due at " + dueAt);
    store.put(id, dueAt, toJson(name, payload), wakeUp(name, dueAt));
  }

  @Override
  public boolean cancel(String name, String key) {
    return store.cancel(TimerId.of(name, key));
  }

  @Override
  public List<String> parked(String name, int limit) {
    Assert.isTrue(limit > 0, () -> "limit must be positive, but is " + limit);
    return store.parked(TimerId.checkName(name), limit);
  }

  @Override
  public boolean retry(String name, String key) {
    Instant now = timing.clock().instant();
    return store.retry(TimerId.of(name, key), now, wakeUp(name, now));
  }

  @Override
  public int retryAll(String name) {
    Instant now = timing.clock().instant();
    return store.retryAll(TimerId.checkName(name), now, wakeUp(name, now));
  }

  @Override
  public Counts counts() {
    return DurableCounts.sum(countsByName().values());
  }

  @Override
  public Map<String, Counts> countsByName() {
    return store.counts(timing.clock().instant());
  }

  @Override
  public boolean isSetUp() {
    return store.isOpen();
  }

  @Override
  public void start() {
    started = true;
    startWorkerIfNeeded();
  }

  /** Gives running handlers ten seconds, and then interrupts them. */
  @Override
  public void stop() {
    Worker stopping;
    synchronized (this) {
      started = false;
      stopping = worker;
      worker = null;
    }
    if (stopping != null) {
      stopping.stop();
    }
  }

  @Override
  public boolean isRunning() {
    return started;
  }

  @Override
  public void destroy() {
    stop();
    store.close();
  }

  private synchronized void startWorkerIfNeeded() {
    if (started && worker == null && !handlers.names().isEmpty()) {
      Worker starting =
          new Worker(
              store.openClaims(), instance, handlers, codec.get(), settings, timing, threads);
      starting.start(engines);
      worker = starting;
    }
  }

  private Runnable wakeUp(String name, Instant dueAt) {
    return () -> {
      Worker current = worker;
      if (current != null) {
        current.wakeAt(new Due(new TimerQueue(name, Status.WAITING), dueAt));
      }
    };
  }

  private byte[] toJson(String name, @Nullable Object payload) {
    PayloadCodec writer = codec.get();
    byte[] json;
    try {
      json = writer.write(payload);
    } catch (IOException | RuntimeException e) {
      throw new IllegalArgumentException(
          "The payload of durable timer '" + name + "' cannot be written as JSON", e);
    }
    Assert.isTrue(
        json.length <= MAX_PAYLOAD_BYTES,
        () ->
            "The payload of durable timer '"
                + name
                + "' is "
                + json.length
                + " bytes of JSON; the limit is "
                + MAX_PAYLOAD_BYTES);
    return json;
  }
}

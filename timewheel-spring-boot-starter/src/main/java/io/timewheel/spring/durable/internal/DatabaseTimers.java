package io.timewheel.spring.durable.internal;

import static java.util.Objects.requireNonNull;

import io.timewheel.ManualTime;
import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.NewTimer;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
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
  private static final Log logger = LogFactory.getLog(DurableTimers.class);
  private static final int MAX_PAYLOAD_BYTES = 64 * 1024;

  private final TimerStore store;
  private final Engine.Starter engines;
  private final Handlers handlers;
  private final Application application;
  private final DurableSettings settings;
  private final Instance instance = new Instance();

  private volatile Timing timing;
  private volatile @Nullable ManualTime manualTime;

  /** Between a start and a stop, even with no handler: the first one may come later. */
  private volatile boolean started;

  private volatile @Nullable Deliverer deliverer;

  /** Only keeps its arguments. The database is first used by {@link #afterPropertiesSet}. */
  public DatabaseTimers(
      TimerStore store,
      Engine.Starter engines,
      Handlers handlers,
      Application application,
      DurableSettings settings,
      Timing timing) {
    this.store = store;
    this.engines = engines;
    this.handlers = handlers;
    this.application = application;
    this.settings = settings;
    this.timing = timing;
  }

  /** Makes timers follow a test's time. Call it before the start. */
  public void setManualTime(ManualTime time) {
    manualTime = time;
    timing = timing.following(time);
    time.beforeEachAdvance(
        () -> {
          if (deliverer instanceof ManualWorker worker) {
            worker.beforeAdvance();
          }
        });
  }

  @Override
  public void afterPropertiesSet() {
    store.prepare();
    handlers.onAdded(
        name -> {
          if (started) {
            storeSchedule(name);
            startDeliveryIfNeeded();
          }
        });
  }

  @Override
  public void schedule(String name, String key, Instant dueAt, @Nullable Object payload) {
    put(name, List.of(arming(TimerId.of(name, key), dueAt, payload)));
  }

  @Override
  public void schedule(String name, String key, Duration delay, @Nullable Object payload) {
    schedule(name, key, DueTimes.after(now(), delay), payload);
  }

  @Override
  public boolean scheduleIfAbsent(
      String name, String key, Instant dueAt, @Nullable Object payload) {
    Arming timer = arming(TimerId.of(name, key), dueAt, payload);
    return application
        .observations()
        .scheduling(
            name, trace -> store.putIfAbsent(timer.inTrace(trace), wakeUp(name, List.of(dueAt))));
  }

  @Override
  public boolean scheduleIfAbsent(
      String name, String key, Duration delay, @Nullable Object payload) {
    return scheduleIfAbsent(name, key, DueTimes.after(now(), delay), payload);
  }

  @Override
  public void scheduleAll(String name, Collection<NewTimer> timers) {
    TimerId.checkName(name);
    Instant now = now();
    // In the order of the keys, so that two calls which share some cannot deadlock.
    SortedMap<String, Arming> byKey = new TreeMap<>();
    for (NewTimer timer : timers) {
      Instant dueAt =
          timer.dueAt() != null
              ? timer.dueAt()
              : DueTimes.after(now, requireNonNull(timer.delay()));
      TimerId id = new TimerId(name, TimerId.checkKey(timer.key()));
      byKey.put(id.key(), arming(id, dueAt, timer.payload()));
    }
    if (!byKey.isEmpty()) {
      put(name, List.copyOf(byKey.values()));
    }
  }

  @Override
  public void scheduleRecurring(
      String name, String key, String cron, ZoneId zone, @Nullable Object payload) {
    Recurrence recurrence = Recurrence.of(cron, zone);
    Instant now = now();
    Arming first = arming(TimerId.of(name, key), recurrence.nextAfter(now), payload);
    store.putRecurring(first, recurrence.text(), now, wakeUp(name, List.of(first.dueAt())));
  }

  @Override
  public boolean cancel(String name, String key) {
    TimerId id = TimerId.of(name, key);
    boolean removed = store.cancel(id, () -> withdraw(id));
    if (deliverer instanceof ManualWorker worker) {
      worker.cancelled(id);
    }
    return removed;
  }

  @Override
  public Optional<DurableTimer> find(String name, String key) {
    TimerId id = TimerId.of(name, key);
    return store
        .find(id)
        .filter(state -> state.status() != Status.CANCELLED)
        .map(state -> state.describe(id));
  }

  @Override
  public List<DurableTimer> list(
      String name, DurableTimer.State state, @Nullable DurableTimer after, int limit) {
    Assert.notNull(state, "state must not be null");
    List<Status> statuses =
        Stream.of(Status.values())
            .filter(status -> status != Status.CANCELLED && status.shownAs() == state)
            .toList();
    return store.list(TimerId.checkName(name), statuses, after, checkLimit(limit));
  }

  @Override
  public List<String> parked(String name, int limit) {
    return store.parked(TimerId.checkName(name), checkLimit(limit));
  }

  @Override
  public boolean retry(String name, String key) {
    Instant now = now();
    return store.retry(TimerId.of(name, key), now, wakeUp(name, List.of(now)));
  }

  @Override
  public int retryAll(String name) {
    Instant now = now();
    return store.retryAll(TimerId.checkName(name), now, wakeUp(name, List.of(now)));
  }

  @Override
  public Counts counts() {
    return DurableCounts.sum(countsByName().values());
  }

  @Override
  public Map<String, Counts> countsByName() {
    return store.counts(now(), handlers.names());
  }

  @Override
  public boolean isSetUp() {
    return store.isOpen();
  }

  @Override
  public void start() {
    started = true;
    handlers.names().forEach(this::storeSchedule);
    startDeliveryIfNeeded();
  }

  /** Gives running handlers their time, and then interrupts them. */
  @Override
  public void stop() {
    Deliverer stopping;
    synchronized (this) {
      started = false;
      stopping = deliverer;
      deliverer = null;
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

  private synchronized void startDeliveryIfNeeded() {
    if (!started || deliverer != null || !settings.runHandlers() || handlers.names().isEmpty()) {
      return;
    }
    for (String unused : settings.policiesOtherThan(handlers.names())) {
      logger.warn(
          "timewheel.durable.handlers."
              + unused
              + " is set, but the handlers here are "
              + handlers.names());
    }
    var unused = application.codec().get(); // A mapper that cannot be had stops start-up.
    if (manualTime != null) {
      store.open();
      deliverer =
          new ManualWorker(manualTime, store, instance, handlers, application, settings, timing);
    } else {
      Worker worker =
          new Worker(store.openClaims(), instance, handlers, application, settings, timing);
      worker.start(engines);
      deliverer = worker;
    }
  }

  private void storeSchedule(String name) {
    DeclaredSchedule schedule = handlers.get(name).schedule;
    if (schedule == null || !settings.runHandlers()) {
      return;
    }
    Recurrence declared = schedule.recurrence(timing.clock().getZone());
    Instant now = now();
    Arming first = arming(TimerId.of(name, DurableScheduled.KEY), declared.nextAfter(now), null);
    store
        .declare(first, declared.text(), now, wakeUp(name, List.of(first.dueAt())))
        .filter(former -> !former.equals(declared.text()))
        .ifPresent(
            former ->
                logger.info(
                    "The schedule of '"
                        + name
                        + "' changes from '"
                        + former
                        + "' to '"
                        + declared.text()
                        + "'"));
  }

  /** Keeps a timer that waits in a batch here from starting, now that it is cancelled or moved. */
  private void withdraw(TimerId id) {
    Run run = instance.runs.get(id);
    if (run != null) {
      run.giveBackUnlessStarted();
    }
  }

  private void put(String name, List<Arming> timers) {
    Runnable wakeUp = wakeUp(name, timers.stream().map(Arming::dueAt).toList());
    application
        .observations()
        .scheduling(
            name,
            trace -> {
              store.put(
                  timers.stream().map(timer -> timer.inTrace(trace)).toList(),
                  () -> {
                    timers.forEach(timer -> withdraw(timer.id()));
                    wakeUp.run();
                  });
              return true;
            });
  }

  /** Returns what to do once timers of these times are committed. */
  private Runnable wakeUp(String name, List<Instant> times) {
    if (deliverer instanceof ManualWorker worker) {
      worker.look(); // A test's transaction is never committed.
    }
    return () -> {
      Deliverer current = deliverer;
      if (current != null) {
        TimerQueue queue = new TimerQueue(name, Status.WAITING);
        times.stream().distinct().forEach(time -> current.wakeAt(new Due(queue, time)));
      }
    };
  }

  private Instant now() {
    return timing.clock().instant();
  }

  private Arming arming(TimerId id, Instant dueAt, @Nullable Object payload) {
    return new Arming(id, DueTimes.check(dueAt), toJson(id.name(), payload), null);
  }

  private static int checkLimit(int limit) {
    Assert.isTrue(limit > 0, () -> "limit must be positive, but is " + limit);
    return limit;
  }

  private byte[] toJson(String name, @Nullable Object payload) {
    PayloadCodec writer = application.codec().get();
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

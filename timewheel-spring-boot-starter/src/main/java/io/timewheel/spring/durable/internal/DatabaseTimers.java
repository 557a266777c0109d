package io.timewheel.spring.durable.internal;

import static java.util.Objects.requireNonNull;

import io.timewheel.ManualTime;
import io.timewheel.spring.durable.DurableRun;
import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.NewTimer;
import io.timewheel.spring.durable.internal.delivery.Application;
import io.timewheel.spring.durable.internal.handler.PayloadCodec;
import io.timewheel.spring.durable.internal.model.Arming;
import io.timewheel.spring.durable.internal.model.CronRecurrence;
import io.timewheel.spring.durable.internal.model.Due;
import io.timewheel.spring.durable.internal.model.DueTimes;
import io.timewheel.spring.durable.internal.model.IntervalRecurrence;
import io.timewheel.spring.durable.internal.model.Recurrence;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerQueue;
import io.timewheel.spring.durable.internal.model.TimerStore;
import io.timewheel.spring.durable.internal.model.Timing;
import io.timewheel.spring.durable.internal.observe.FigureReader;
import io.timewheel.spring.durable.internal.observe.Observations;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.util.Assert;

/** {@link DurableTimers} as the starter registers it. */
public class DatabaseTimers implements DurableTimers, InitializingBean, DisposableBean {
  private static final int MAX_PAYLOAD_BYTES = 64 * 1024;

  private final TimerStore store;
  private final Application application;
  private final Observations observations;
  private final DeliveryControl delivery;
  private final FigureReader figures;
  private final Executor outsideTransaction;

  /**
   * Only keeps its arguments. The database is first used by {@link #afterPropertiesSet}.
   *
   * @param outsideTransaction runs a task on the caller's thread, where the connections that it
   *     borrows take no part in the caller's transaction
   */
  public DatabaseTimers(
      TimerStore store,
      Application application,
      Observations observations,
      Timing timing,
      Executor outsideTransaction) {
    this.outsideTransaction = outsideTransaction;
    this.store = store;
    this.application = application;
    this.observations = observations;
    this.delivery = new DeliveryControl(store, application, timing);
    this.figures =
        new FigureReader(
            store,
            application.handlers(),
            application.settings(),
            delivery::now,
            timing.undeclaredAfter());
  }

  /** Makes timers follow a test's time. Call it before the start. */
  public void setManualTime(ManualTime time) {
    delivery.setManualTime(time);
  }

  /** For the endpoint and the gauges. */
  public FigureReader figures() {
    return figures;
  }

  @Override
  public void afterPropertiesSet() {
    outsideTransaction.execute(() -> unlessUnreachable(store::prepare));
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
    return observations.scheduling(
        name,
        trace ->
            store.write(
                rows -> rows.timers().putIfAbsent(timer.inTrace(trace)), wakeUp(name, dueAt)));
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
    putRecurring(TimerId.of(name, key), CronRecurrence.of(cron, zone), payload);
  }

  @Override
  public void scheduleRecurring(String name, String key, Duration rate, @Nullable Object payload) {
    putRecurring(TimerId.of(name, key), IntervalRecurrence.rate(rate), payload);
  }

  @Override
  public boolean cancel(String name, String key) {
    TimerId id = TimerId.of(name, key);
    boolean removed =
        store.write(
            rows -> rows.timers().cancel(id, holder -> delivery.withdraw(id, holder)), () -> {});
    delivery.cancelled(id);
    return removed;
  }

  @Override
  public Optional<DurableTimer> find(String name, String key) {
    TimerId id = TimerId.of(name, key);
    return store
        .read(rows -> rows.timers().find(id))
        .filter(state -> state.status() != Status.CANCELLED)
        .map(state -> state.describe(id));
  }

  @Override
  public List<DurableTimer> list(
      String name, DurableTimer.State state, @Nullable DurableTimer after, int limit) {
    Assert.notNull(state, "state must not be null");
    TimerId.checkName(name);
    checkLimit(limit);
    List<Status> statuses =
        Stream.of(Status.values())
            .filter(status -> status != Status.CANCELLED && status.shownAs() == state)
            .toList();
    return store.read(rows -> rows.timers().list(name, statuses, after, limit));
  }

  @Override
  public List<String> parked(String name, int limit) {
    TimerId.checkName(name);
    checkLimit(limit);
    return store.read(rows -> rows.timers().parked(name, limit));
  }

  @Override
  public boolean retry(String name, String key) {
    TimerId id = TimerId.of(name, key);
    Instant now = now();
    return store.write(rows -> rows.timers().retry(id, now), wakeUp(name, now));
  }

  @Override
  public int retryAll(String name) {
    TimerId.checkName(name);
    Instant now = now();
    return store.write(rows -> rows.timers().retryAll(name, now), wakeUp(name, now));
  }

  @Override
  public boolean runNow(String name, String key) {
    TimerId id = TimerId.of(name, key);
    return store.write(rows -> rows.timers().requestRun(id, now()), wakeUp(name, DueTimes.AT_ONCE));
  }

  @Override
  public void pause(String name) {
    TimerId.checkName(name);
    store.write(Rows.change(rows -> rows.names().pause(name)), () -> {});
  }

  @Override
  public void resume(String name) {
    TimerId.checkName(name);
    store.write(
        Rows.change(rows -> rows.names().resume(name, now())), wakeUp(name, DueTimes.AT_ONCE));
  }

  @Override
  public boolean isPaused(String name) {
    TimerId.checkName(name);
    return store.read(rows -> rows.names().of(name)).paused();
  }

  @Override
  public List<DurableRun> history(String name, int limit) {
    TimerId.checkName(name);
    checkLimit(limit);
    return store.read(rows -> rows.runs().latest(name, null, limit));
  }

  @Override
  public List<DurableRun> history(String name, String key, int limit) {
    TimerId id = TimerId.of(name, key);
    checkLimit(limit);
    return store.read(rows -> rows.runs().latest(id.name(), id.key(), limit));
  }

  @Override
  public Counts counts() {
    Collection<Counts> names = countsByName().values();
    return new Counts(
        names.stream().mapToLong(Counts::pending).sum(),
        names.stream().mapToLong(Counts::overdue).sum(),
        names.stream().mapToLong(Counts::parked).sum());
  }

  @Override
  public Map<String, Counts> countsByName() {
    return store.read(rows -> rows.timers().counts(now(), application.handlers().names()));
  }

  @Override
  public boolean isSetUp() {
    return store.isOpen();
  }

  /**
   * Checks the tables, and begins to deliver the timers of some names that have a handler here. If
   * nothing is to be delivered, the database may be out of reach for now.
   */
  public void start(Set<String> names) {
    delivery.start(names);
    unlessUnreachable(store::open);
  }

  /** Gives running handlers their time, and then interrupts them. */
  public void stop() {
    delivery.stop();
  }

  @Override
  public void destroy() {
    stop();
    store.close();
  }

  private static void unlessUnreachable(Runnable opening) {
    try {
      opening.run();
    } catch (DataAccessResourceFailureException unreachable) {
      LogFactory.getLog(DurableTimers.class)
          .warn(
              "The database of the durable timers is out of reach, and each call will try it again: "
                  + unreachable.getMostSpecificCause());
    }
  }

  private void put(String name, List<Arming> timers) {
    Runnable wakeUp =
        wakeUp(name, timers.stream().map(Arming::dueAt).min(Instant::compareTo).orElseThrow());
    observations.scheduling(
        name,
        trace -> {
          store.put(
              timers.stream().map(timer -> timer.inTrace(trace)).toList(),
              () -> {
                timers.forEach(timer -> delivery.withdraw(timer.id()));
                wakeUp.run();
              });
          return true;
        });
  }

  private void putRecurring(TimerId id, Recurrence recurrence, @Nullable Object payload) {
    Instant now = now();
    Arming first = arming(id, recurrence.nextAfter(now), payload);
    store.write(
        rows -> rows.timers().putRecurring(first, recurrence, now),
        wakeUp(id.name(), first.dueAt()));
  }

  private Runnable wakeUp(String name, Instant time) {
    return delivery.wakeUp(new Due(new TimerQueue(name, Status.WAITING), time));
  }

  private Instant now() {
    return delivery.now();
  }

  private Arming arming(TimerId id, Instant dueAt, @Nullable Object payload) {
    return new Arming(id, DueTimes.check(dueAt), toJson(id.name(), payload), null);
  }

  private static void checkLimit(int limit) {
    Assert.isTrue(limit > 0, () -> "limit must be positive, but is " + limit);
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

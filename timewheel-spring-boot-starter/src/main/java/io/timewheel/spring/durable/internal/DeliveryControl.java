package io.timewheel.spring.durable.internal;

import static java.util.Objects.requireNonNullElseGet;

import io.timewheel.ManualTime;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.cluster.Declarations;
import io.timewheel.spring.durable.internal.delivery.Application;
import io.timewheel.spring.durable.internal.delivery.Deliverer;
import io.timewheel.spring.durable.internal.delivery.Instance;
import io.timewheel.spring.durable.internal.delivery.Worker;
import io.timewheel.spring.durable.internal.handler.DurableSettings;
import io.timewheel.spring.durable.internal.manual.ManualWorker;
import io.timewheel.spring.durable.internal.model.Due;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerStore;
import io.timewheel.spring.durable.internal.model.Timing;
import java.time.Instant;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Starts and stops delivery, on real or manual time. An instance with no handler starts no thread
 * and claims nothing.
 */
final class DeliveryControl {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final TimerStore store;
  private final Application application;

  private volatile Timing timing;
  private volatile @Nullable ManualTime manualTime;

  private volatile @Nullable Deliverer deliverer;

  /** Null until delivery first starts. */
  private volatile @Nullable Instance claims;

  DeliveryControl(TimerStore store, Application application, Timing timing) {
    this.store = store;
    this.application = application;
    this.timing = timing;
  }

  Instant now() {
    return timing.clock().instant();
  }

  void setManualTime(ManualTime time) {
    manualTime = time;
    timing = timing.following(time);
    time.beforeEachAdvance(() -> onManualTime(ManualWorker::beforeAdvance));
  }

  /** Is called again for a handler that comes late, or whose schedule changes. */
  void start(Set<String> names) {
    DurableSettings settings = application.settings();
    if (settings.runHandlers() && !names.isEmpty()) {
      var declarations =
          new Declarations(
              store, application.handlers(), settings::policyOf, timing, due -> wakeUp(due).run());
      names.forEach(declarations::declare);
      startDeliverer(declarations);
    }
  }

  void stop() {
    Deliverer stopping;
    synchronized (this) {
      stopping = deliverer;
      deliverer = null;
    }
    if (stopping != null) {
      stopping.stop();
    }
  }

  /** Returns what to do once a timer of this queue and time is committed. */
  Runnable wakeUp(Due due) {
    onManualTime(ManualWorker::look); // A test's transaction is never committed.
    return () -> {
      Deliverer current = deliverer;
      if (current != null) {
        current.wakeAt(due);
      }
    };
  }

  /** Keeps a timer that waits in a batch here from starting, now that it is moved. */
  void withdraw(TimerId id) {
    Instance here = claims;
    if (here != null) {
      here.withdraw(id);
    }
  }

  /** Returns whether the claim is this instance's, and its handler is now sure not to start. */
  boolean withdraw(TimerId id, Holder holder) {
    Instance here = claims;
    return here != null && here.withdraw(id, holder);
  }

  void cancelled(TimerId id) {
    onManualTime(worker -> worker.cancelled(id));
  }

  private synchronized void startDeliverer(Declarations declarations) {
    if (deliverer != null) {
      return;
    }
    Set<String> names = application.handlers().names();
    for (String unused : application.settings().policiesOtherThan(names)) {
      logger.warn(
          "timewheel.durable.handlers." + unused + " is set, but the handlers here are " + names);
    }
    var unused = application.codec().get(); // A mapper that cannot be had stops start-up.
    store.open();
    Instance here = requireNonNullElseGet(claims, Instance::new);
    claims = here;
    if (manualTime != null) {
      deliverer =
          new ManualWorker(manualTime, store, here.identity, application, timing, declarations);
    } else {
      Worker worker = new Worker(store, here, application, timing);
      worker.start(declarations);
      deliverer = worker;
    }
  }

  private void onManualTime(Consumer<ManualWorker> step) {
    if (deliverer instanceof ManualWorker worker) {
      step.accept(worker);
    }
  }
}

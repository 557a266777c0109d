package io.timewheel.spring.actuate;

import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.observe.DurableMonitor;
import io.timewheel.spring.durable.internal.observe.DurableProblem;
import io.timewheel.spring.durable.internal.observe.FigureReader;
import io.timewheel.spring.durable.internal.observe.JobFigures;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;

/** Steers durable jobs, and the timers of a name, for all instances. */
final class DurableControl {
  /** Stands for the scheduler of a durable job, in a request and in a reply. */
  static final String SCHEDULER = "@DurableScheduled";

  private final ListableBeanFactory beans;

  /** The parts of the durable timers, once they are set up. */
  private record InUse(DurableTimers timers, DurableMonitor monitor, FigureReader reader) {}

  DurableControl(ListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Takes "pause", "resume" or "run", and returns the job as it is afterwards. */
  DurableJobReport steerJob(String action, String name) {
    return act(
        "job",
        name,
        durable -> {
          JobFigures job = job(durable, name);
          if (!action.equals("run")) {
            setPaused(durable.timers(), name, action.equals("pause"));
          } else if (job.problem() == DurableProblem.UNDECLARED) {
            throw ControlRefusal.badRequest(
                "No live instance declares the job '" + name + "', so it cannot run");
          } else {
            durable.timers().runNow(name, DurableScheduled.KEY);
          }
          return DurableJobReport.of(job(durable, name), null, /* withRuns= */ false);
        });
  }

  /** Refuses a job that a live instance declares. */
  void removeJob(String name) {
    if (!act(
        "job", name, durable -> durable.reader().removeIfUndeclared(job(durable, name).name()))) {
      throw ControlRefusal.badRequest(
          "A live instance declares the job '"
              + name
              + "', or did in the last minute, so it cannot be removed");
    }
  }

  /** Returns whether the name is paused afterwards. */
  boolean setPaused(String name, boolean paused) {
    return act(
        "timers",
        name,
        durable -> {
          checkKnown(durable, name);
          setPaused(durable.timers(), name, paused);
          return paused;
        });
  }

  /** Returns how many timers were parked. */
  int retry(String name) {
    return act(
        "timers",
        name,
        durable -> {
          checkKnown(durable, name);
          return durable.timers().retryAll(name);
        });
  }

  private <T> T act(String kind, String name, Function<InUse, T> action) {
    DurableMonitor monitor = beans.getBeanProvider(DurableMonitor.class).getIfAvailable();
    FigureReader reader = monitor == null ? null : monitor.reader();
    if (monitor == null || reader == null) {
      throw ControlRefusal.unknown(
          unknown(kind, name) + (kind.equals("job") ? "" : ": durable timers are not set up"));
    }
    try {
      return action.apply(new InUse(beans.getBean(DurableTimers.class), monitor, reader));
    } catch (ControlRefusal refusal) {
      throw refusal;
    } catch (IllegalArgumentException notAName) {
      throw ControlRefusal.unknown(unknown(kind, name));
    } catch (RuntimeException failure) {
      throw ControlRefusal.failed(failure);
    } finally {
      monitor.expire();
    }
  }

  private static void setPaused(DurableTimers timers, String name, boolean paused) {
    if (paused) {
      timers.pause(name);
    } else {
      timers.resume(name);
    }
  }

  private static JobFigures job(InUse durable, String name) {
    JobFigures job = durable.reader().job(name);
    if (job == null) {
      throw ControlRefusal.unknown(unknown("job", name));
    }
    return job;
  }

  /** A name is known if it has a handler here, a pause or a stored timer. */
  private static void checkKnown(InUse durable, String name) {
    DurableTimers timers = durable.timers();
    if (!durable.monitor().handlers().names().contains(name)
        && !timers.isPaused(name)
        && Stream.of(DurableTimer.State.values())
            .allMatch(state -> timers.list(name, state, null, 1).isEmpty())) {
      throw ControlRefusal.unknown(unknown("timers", name));
    }
  }

  private static String unknown(String kind, String name) {
    return "Unknown " + kind + " '" + name + "'";
  }
}

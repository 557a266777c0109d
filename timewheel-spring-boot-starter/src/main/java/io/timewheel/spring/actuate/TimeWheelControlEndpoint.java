package io.timewheel.spring.actuate;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.Job;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.util.StringUtils;

/**
 * Steers jobs, in memory or durable, and the durable timers of a name. It does not exist until
 * {@code management.endpoint.timewheelcontrol.access} is set to {@code unrestricted}.
 */
@Endpoint(id = TimeWheelControlEndpoint.ID, defaultAccess = Access.NONE)
@ImportRuntimeHints(ActuateHints.class)
public class TimeWheelControlEndpoint {
  static final String ID = "timewheelcontrol";

  private static final Log logger = LogFactory.getLog(TimeWheelControlEndpoint.class);
  private static final Map<String, Consumer<Job>> JOB_ACTIONS =
      Map.of("pause", Job::pause, "resume", Job::resume, "run", Job::runNow);

  /** What was asked for. Each part may be missing. */
  record Request(
      @Nullable String action,
      @Nullable String job,
      @Nullable String scheduler,
      @Nullable String timers) {}

  private final JobControl jobs;
  private final DurableControl durable;

  /** Creates an endpoint for the schedulers and durable timers among these beans. */
  public TimeWheelControlEndpoint(ListableBeanFactory beans) {
    this.jobs = new JobControl(beans);
    this.durable = new DurableControl(beans);
  }

  /**
   * Takes one action.
   *
   * @param action "pause", "resume", "run" or "remove" with {@code job}; "pause", "resume" or
   *     "retry" with {@code timers}
   * @param scheduler needed only if several jobs have that name. For the durable one it is
   *     {@code @DurableScheduled}
   */
  @WriteOperation
  @SuppressWarnings("deprecation") // Boot 3.5 knows no other way to mark a parameter as optional.
  public OperationResponseBody control(
      @org.springframework.lang.Nullable String action,
      @org.springframework.lang.Nullable String job,
      @org.springframework.lang.Nullable String scheduler,
      @org.springframework.lang.Nullable String timers) {
    return act(new Request(action, job, scheduler, timers), "over JMX");
  }

  /** Takes the action and logs it, also if it is refused. */
  OperationResponseBody act(Request request, String caller) {
    try {
      String action = String.valueOf(request.action());
      boolean onTimers =
          StringUtils.hasText(request.timers()) && !StringUtils.hasText(request.job());
      return switch (action) {
        case "pause", "resume" ->
            onTimers ? pauseTimers(action, request, caller) : steerJob(action, request, caller);
        case "run" -> steerJob(action, request, caller);
        case "remove" -> removeJob(request, caller);
        case "retry" -> retry(request, caller);
        default ->
            throw ControlRefusal.badRequest(
                "'action' must be pause, resume, run, remove or retry, but is "
                    + (request.action() == null ? "missing" : "'" + action + "'"));
      };
    } catch (ControlRefusal refusal) {
      logger.warn(
          line("Refused a request " + caller + ": " + refusal.getMessage()), refusal.getCause());
      throw refusal;
    }
  }

  /** A job in memory goes before a durable one of the same name. */
  private OperationResponseBody steerJob(String action, Request request, String caller) {
    String name = required("job", request.job());
    JobControl.Target target =
        DurableControl.SCHEDULER.equals(request.scheduler())
            ? null
            : jobs.find(name, request.scheduler());
    if (target == null) {
      DurableJobReport job = durable.steerJob(action, name);
      logger.info(line("Asked %s to %s the durable job '%s'".formatted(caller, action, name)));
      return new DurableJobReply(DurableControl.SCHEDULER, job);
    }
    logger.info(
        line(
            "Asked %s to %s the job '%s' of '%s'"
                .formatted(caller, action, name, target.schedulerName())));
    return new JobReply(
        target.schedulerName(), jobs.steer(target, requireNonNull(JOB_ACTIONS.get(action))));
  }

  private RemoveReply removeJob(Request request, String caller) {
    String name = required("job", request.job());
    durable.removeJob(name);
    logger.info(line("Asked %s to remove the durable job '%s'".formatted(caller, name)));
    return new RemoveReply(name);
  }

  private PauseReply pauseTimers(String action, Request request, String caller) {
    String name = required("timers", request.timers());
    boolean paused = durable.setPaused(name, action.equals("pause"));
    logger.info(line("Asked %s to %s the durable timers of '%s'".formatted(caller, action, name)));
    return new PauseReply(name, paused);
  }

  private RetryReply retry(Request request, String caller) {
    String name = required("timers", request.timers());
    int retried = durable.retry(name);
    logger.info(
        line("Asked %s to retry the %d parked timer(s) of '%s'".formatted(caller, retried, name)));
    return new RetryReply(name, retried);
  }

  private static String required(String field, @Nullable String value) {
    if (value == null || value.isBlank()) {
      throw ControlRefusal.badRequest("This action needs a name in '" + field + "'");
    }
    return value;
  }

  /** What a caller sends can neither forge lines in the log nor flood it. */
  private static String line(String text) {
    return StringUtils.truncate(text, 1000).replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
  }

  /** The job as it is after the action. */
  public record JobReply(String scheduler, JobReport job) implements OperationResponseBody {}

  /** The same for a durable job. */
  public record DurableJobReply(String scheduler, DurableJobReport job)
      implements OperationResponseBody {}

  /** The durable job that is gone. */
  public record RemoveReply(String removed) implements OperationResponseBody {}

  /** Whether the name is now paused. */
  public record PauseReply(String timers, boolean paused) implements OperationResponseBody {}

  /** How many parked timers of the name are due again. */
  public record RetryReply(String timers, int retried) implements OperationResponseBody {}
}

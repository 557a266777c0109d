package io.timewheel.spring.actuate;

import io.timewheel.TimerSample;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.durable.internal.observe.DurableFigures;
import io.timewheel.spring.durable.internal.observe.DurableMonitor;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;

/** A read-only view of every {@link TimeWheelScheduler} bean. It never shows keys or payloads. */
@Endpoint(id = TimeWheelEndpoint.ID)
public class TimeWheelEndpoint {
  static final String ID = "timewheel";

  private static final int SAMPLE_SIZE = 50;

  private final ListableBeanFactory beans;

  /** Creates an endpoint for the schedulers among these beans. */
  public TimeWheelEndpoint(ListableBeanFactory beans) {
    this.beans = beans;
  }

  /** The jobs, and the counts of every occupied slot. Its cost does not grow with the timers. */
  @ReadOperation
  public Report timewheel() {
    return report("", Set.of(), null);
  }

  Report report(String jobText, Set<String> runsOf, @Nullable String control) {
    Map<String, SchedulerReport> reports = new TreeMap<>();
    schedulers(beans)
        .forEach((name, scheduler) -> reports.put(name, SchedulerReport.of(scheduler, jobText)));
    DurableMonitor monitor = beans.getBeanProvider(DurableMonitor.class).getIfAvailable();
    DurableMonitor.Reading durable = monitor == null ? null : monitor.read();
    DurableFigures figures = durable == null ? null : durable.figures();
    return new Report(
        reports,
        figures == null ? null : DurableReport.of(figures, jobText, runsOf),
        durable == null ? null : DurableStatus.of(durable),
        control);
  }

  /** Up to fifty of the timers in one slot. */
  @ReadOperation
  public SlotReport slot(@Selector String scheduler, @Selector String level, @Selector int slot) {
    TimeWheelScheduler found = schedulers(beans).get(scheduler);
    if (found == null) {
      throw invalid("Unknown scheduler '" + scheduler + "'");
    }
    Instant now = found.getClock().instant();
    TimerSample sample;
    try {
      sample = found.getScheduledExecutor().sample(level, slot, SAMPLE_SIZE);
    } catch (IllegalArgumentException e) {
      throw invalid(String.valueOf(e.getMessage()));
    }
    return new SlotReport(
        level,
        slot,
        sample.pending(),
        sample.timers().stream()
            .map(timer -> new TimerReport(timer.name(), SchedulerReport.time(now, timer.dueIn())))
            .toList());
  }

  static Map<String, TimeWheelScheduler> schedulers(ListableBeanFactory beans) {
    return BeanFactoryUtils.beansOfTypeIncludingAncestors(
        beans, TimeWheelScheduler.class, false, true);
  }

  private static InvalidEndpointRequestException invalid(String reason) {
    return new InvalidEndpointRequestException("No such slot", reason);
  }

  /**
   * The endpoint's main reply.
   *
   * @param schedulers by bean name
   * @param durable null if durable timers are not in use, or their database does not answer
   * @param durableStatus null if durable timers are not in use
   * @param control the control endpoint's URL, relative to the page; null if it is off, and over
   *     JMX
   */
  public record Report(
      Map<String, SchedulerReport> schedulers,
      @Nullable DurableReport durable,
      @Nullable DurableStatus durableStatus,
      @Nullable String control)
      implements OperationResponseBody {}

  /** One slot: how many timers it holds, and some of them. */
  public record SlotReport(String level, int index, long pending, List<TimerReport> timers)
      implements OperationResponseBody {}

  /** One timer: its {@code @Scheduled} method, keyed group or class, and when it is due. */
  public record TimerReport(String name, String due) {}
}

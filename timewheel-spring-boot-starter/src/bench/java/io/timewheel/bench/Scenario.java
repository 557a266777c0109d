package io.timewheel.bench;

import org.slf4j.LoggerFactory;
import org.springframework.scheduling.TaskScheduler;

/**
 * The entry point of a JVM that runs one measurement outside JMH and prints its figures. The
 * arguments are a scenario, a subject and a size.
 */
public final class Scenario {
  static final String PREFIX = "figure\t";

  private Scenario() {}

  public static void main(String[] args) {
    String subject = args[1];
    int size = Integer.parseInt(args[2]);
    try {
      switch (args[0]) {
        case "fire" -> Firing.measure(subject, size);
        case "memory" -> Footprint.memory(subject, size);
        case "idle" -> Footprint.idle(subject);
        case "cascade" -> Cascade.measure(subject, size);
        case "start" -> TenMethods.startUp(subject);
        case "scheduled" -> TenMethods.measure(subject, size);
        case "small" -> TenTasks.measure(subject, size);
        case "reactor" -> ReactorTimeouts.measure(subject, size);
        case "monitoring" -> Monitoring.measure(subject, size);
        case "manual" -> ManualYear.measure(size);
        case "shutdown" -> Shutdown.measure(subject, size);
        case "virtual" ->
            Throughput.rates(MinimalApp.start(subject).getBean(TaskScheduler.class), size);
        case "rates" -> Throughput.rates(Subject.scheduler(subject), size);
        case "cron" -> Throughput.cron(subject, size);
        case "bursts" -> Throughput.bursts(subject, size);
        case "busy" -> Saturation.busy(subject, size);
        case "crowd" -> Saturation.crowd(subject, size);
        case "expiry" -> Expiring.punctuality(subject, size);
        case "aggregator" -> Aggregator.measure(subject, size);
        case "durable" -> new Durable(subject).measure(size);
        case "durable-growth" -> DurableGrowth.measure(subject, size);
        default -> throw new IllegalArgumentException("Unknown scenario " + args[0]);
      }
      System.exit(0);
    } catch (Exception | AssertionError e) {
      LoggerFactory.getLogger(Scenario.class).error("The scenario failed", e);
      System.exit(1);
    }
  }

  static void figure(String name, double value) {
    System.out.println(PREFIX + name + "\t" + value);
  }
}

package io.timewheel.bench;

import org.slf4j.LoggerFactory;

/** The entry point of a JVM that runs one measurement outside JMH and prints its figures. */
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
        case "start" -> Applications.startUp(subject);
        case "small" -> Applications.small(subject, size);
        case "rates" -> Throughput.rates(subject, size);
        case "cron" -> Throughput.cron(subject, size);
        case "bursts" -> Throughput.bursts(subject, size);
        case "busy" -> Saturation.busy(subject, size);
        case "crowd" -> Saturation.crowd(subject, size);
        case "expiry" -> Expiring.punctuality(subject, size);
        case "aggregator" -> Applications.aggregator(subject, size);
        case "durable" -> new Durable(subject).measure(size);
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

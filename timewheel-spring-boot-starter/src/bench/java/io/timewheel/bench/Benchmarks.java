package io.timewheel.bench;

import io.timewheel.spring.durable.Databases;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/**
 * Runs the benchmarks, and writes {@code results.md} and {@code chart.svg} to {@code target/bench}.
 * The arguments are sections to run, or "all"; and "quick", for one short run of each case.
 */
public final class Benchmarks {
  private static final int MILLION = 1_000_000;
  private static final String CPU = "CPU, ns";
  private static final List<String> HEADLINE = List.of("churn", "postpone", "fire", "memory");
  private static final List<String> OURS = List.of("WheelTimer", "TimeWheelScheduler");
  private static final List<String> SCHEDULERS = List.of("TimeWheelScheduler", "Spring");

  private final List<String> subjects =
      new ArrayList<>(List.of("WheelTimer", "JDK", "Netty", "Kafka"));
  private final List<String> metered = new ArrayList<>();
  private final Map<String, Callable<Table>> sections = new LinkedHashMap<>();
  private final Launcher run;

  /** For the sections with many cases: one JVM each, and short iterations. */
  private final Launcher brief = new Launcher(true);

  private Benchmarks(boolean quick) {
    run = new Launcher(quick);
    if (Runtime.version().feature() >= 25) {
      subjects.add("ForkJoinPool");
    }
    subjects.addAll(SCHEDULERS);
    metered.addAll(subjects);
    metered.add(metered.size() - 1, "TimeWheelScheduler+meters");

    sections.put("churn", () -> run.jmh("Churn", "churn", subjects, MILLION, 1, 3));
    sections.put("postpone", () -> run.jmh("Postpone", "postpone", subjects, MILLION, 1, 3));
    sections.put("fire", () -> run.scenario("Fire", "fire", subjects, MILLION, 3));
    sections.put(
        "meters",
        () ->
            run.scenario(
                "Fire, with a scrape every second",
                "fire",
                List.of("TimeWheelScheduler", "TimeWheelScheduler+meters"),
                MILLION,
                3));
    sections.put("memory", () -> run.scenario("Memory per timer", "memory", subjects, MILLION, 1));
    sections.put("idle", () -> run.scenario("Idle", "idle", metered, 1, 1));
    sections.put(
        "cascade",
        () ->
            run.scenario(
                "Cascade",
                "cascade",
                List.of(
                    "empty wheel",
                    "far2",
                    "far2, postponed",
                    "far1, postponed",
                    "overflow",
                    "far2, postponed, 100 us",
                    "far1, postponed, 100 us",
                    "Kafka"),
                5 * MILLION,
                3));
    sections.put(
        "keyed",
        () ->
            run.jmh(
                "Touching a key",
                "touch",
                List.of("KeyedTimers", "ExpiringMap", "Caffeine", "Map of Spring futures"),
                MILLION,
                1,
                3));
    sections.put(
        "expiry",
        () ->
            run.scenario(
                "Expiry of a map's entries",
                "expiry",
                List.of("ExpiringMap", "Caffeine"),
                100_000,
                2));
    sections.put(
        "rates",
        () -> run.scenario("Fixed rates", "rates", forBoth("", ", 8 workers"), 200_000, 2));
    sections.put(
        "cron",
        () -> run.scenario("Cron series", "cron", forBoth("", ", many expressions"), 50_000, 2));
    sections.put("bursts", () -> run.scenario("Bursts of execute", "bursts", SCHEDULERS, 2, 3));
    sections.put("busy", () -> run.scenario("Beside 32 busy threads", "busy", SCHEDULERS, 6, 3));
    sections.put("crowd", () -> run.scenario("200 producers", "crowd", SCHEDULERS, 200, 3));
    sections.put("producers", this::producers);
    sections.put("growth", this::growth);
    sections.put("structures", this::structures);
    sections.put("small", this::tenJobs);
    sections.put("start", () -> run.scenario("Starting an application", "start", SCHEDULERS, 1, 5));
    sections.put(
        "aggregator",
        () -> run.scenario("Aggregator, per message", "aggregator", SCHEDULERS, 100_000, 3));
    if (System.getenv(Databases.POSTGRES) != null) {
      sections.put(
          "durable",
          () ->
              run.scenario(
                  "Durable timers on PostgreSQL",
                  "durable",
                  List.of("DurableTimers", "db-scheduler, poll 10s", "db-scheduler, poll 100ms"),
                  quick ? 5 : 10,
                  2));
    }
  }

  public static void main(String[] args) throws Exception {
    List<String> names = new ArrayList<>(List.of(args));
    Benchmarks benchmarks = new Benchmarks(names.remove("quick"));
    Set<String> known = benchmarks.sections.keySet();
    if (names.remove("all")) {
      names.addAll(known);
    }
    Assert.isTrue(
        known.containsAll(names), "Unknown section in " + names + ": choose from " + known);
    benchmarks.run(names.isEmpty() ? HEADLINE : names);
  }

  private void run(List<String> names) throws Exception {
    Path directory = Files.createDirectories(Path.of("target", "bench"));
    String machine =
        "Java "
            + Runtime.version().feature()
            + ", "
            + Runtime.getRuntime().availableProcessors()
            + " "
            + System.getProperty("os.arch")
            + " cores";
    StringBuilder report = new StringBuilder("## " + machine + "\n");
    Map<String, Table> tables = new HashMap<>();
    for (String name : names) {
      Table table = sections.get(name).call();
      tables.put(name, table);
      System.out.println("\n" + table.toMarkdown());
      Files.writeString(
          directory.resolve("results.md"), report.append("\n").append(table.toMarkdown()));
    }
    if (names.containsAll(HEADLINE)) {
      Chart chart = new Chart();
      chart.add("Schedule + cancel, CPU ns", tables.get("churn").medians(CPU));
      chart.add("Postpone, CPU ns", tables.get("postpone").medians(CPU));
      chart.add("Fire, CPU ns", tables.get("fire").medians(CPU));
      chart.add("Bytes per timer", tables.get("memory").medians("bytes"));
      Files.writeString(
          directory.resolve("chart.svg"),
          chart.toSvg(subjects, "1,000,000 timers pending; " + machine + "; shorter is better"));
    }
    System.out.println("Written to " + directory.toAbsolutePath());
  }

  /** Our scheduler and Spring's, in each of the variants. */
  private static List<String> forBoth(String... variants) {
    return Stream.of(variants)
        .flatMap(variant -> SCHEDULERS.stream().map(name -> name + variant))
        .toList();
  }

  private Table tenJobs() throws Exception {
    Table table = run.sideBySide("Ten jobs", "small", SCHEDULERS, 5, 4);
    table.addRows("", run.sideBySide("Ten jobs", "small", forBoth(", warm"), 5, 3));
    return table;
  }

  private Table producers() throws Exception {
    Table table = new Table("Churn by number of producers, elapsed ns per operation of them all");
    for (int threads : new int[] {1, 2, 8}) {
      table.addColumn(
          "" + threads,
          brief.jmh(threads + " producers", "churn", subjects, MILLION, threads, 1),
          "time, ns");
    }
    return table;
  }

  private Table growth() throws Exception {
    Table table = new Table("Growth with the number pending: CPU ns, and bytes per timer");
    for (int size : new int[] {1000, 100_000, 10 * MILLION}) {
      String pending = Table.format(size);
      Table costs = new Table("");
      costs.addColumn("churn", brief.jmh("Churn, " + pending, "churn", subjects, size, 1, 1), CPU);
      costs.addColumn(
          "postpone", brief.jmh("Postpone, " + pending, "postpone", subjects, size, 1, 1), CPU);
      costs.addColumn("fire", run.scenario("Fire, " + pending, "fire", OURS, size, 1), CPU);
      costs.addColumn(
          "bytes", run.scenario("Memory, " + pending, "memory", OURS, size, 1), "bytes");
      table.addRows(", " + pending, costs);
    }
    return table.sorted(subjects);
  }

  private Table structures() throws Exception {
    List<String> structures =
        List.of("TimingWheel", "Agrona", "PriorityQueue", "TreeMap", "ConcurrentSkipListMap");
    Table table = new Table("Single-threaded structures, CPU ns");
    for (String workload : List.of("cancel", "expire")) {
      for (int size : new int[] {100, MILLION}) {
        String heading = workload + ", " + Table.format(size);
        table.addColumn(heading, brief.jmh(heading, workload, structures, size, 1, 1), CPU);
      }
    }
    return table;
  }
}

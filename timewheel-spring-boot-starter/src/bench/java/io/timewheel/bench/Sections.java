package io.timewheel.bench;

import io.timewheel.spring.durable.Databases;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** What is measured: each section's workload, subjects, size and number of JVMs. */
final class Sections {
  static final String CPU = "CPU, ns";

  /** Ours and their peers, as charted. */
  static final List<String> TIMERS =
      Runtime.version().feature() >= 25
          ? List.of(
              "WheelTimer", "JDK", "Netty", "Kafka", "ForkJoinPool", "TimeWheelScheduler", "Spring")
          : List.of("WheelTimer", "JDK", "Netty", "Kafka", "TimeWheelScheduler", "Spring");

  private static final int MILLION = 1_000_000;
  private static final String METERED = "TimeWheelScheduler+meters";
  private static final List<String> OURS = List.of("WheelTimer", "TimeWheelScheduler");
  private static final List<String> SCHEDULERS = List.of("TimeWheelScheduler", "Spring");
  private static final List<String> MAPS = List.of("ExpiringMap", "Caffeine");

  private final Map<String, Callable<Table>> sections = new LinkedHashMap<>();
  private final List<String> published;
  private final Launcher large;
  private final Launcher small;
  private final Launcher app;

  Sections(boolean quick) {
    large = new Launcher(Jvm.LARGE, quick);
    small = new Launcher(Jvm.SMALL, quick);
    app = new Launcher(Jvm.APPLICATION, quick);
    addApplications();
    addManyTimers();
    addFeatures();
    if (Runtime.version().feature() >= 21) {
      addVirtualThreads();
    }
    published = List.copyOf(sections.keySet());
    addUnpublished();
    if (System.getenv(Databases.POSTGRES) != null) {
      List<String> subjects =
          List.of("DurableTimers", "db-scheduler, poll 10s", "db-scheduler, poll 100ms");
      int seconds = quick ? 5 : 10;
      add(
          "durable",
          () -> large.scenario("Durable timers on PostgreSQL", "durable", subjects, seconds, 2));
      List<String> names = List.of("10 names", "500 names", "1000 names");
      add(
          "durable-200k",
          () ->
              small.scenario(
                  "200,000 waiting durable timers", "durable-growth", names, 200_000, 1));
      add(
          "durable-2m",
          () ->
              small.scenario(
                  "2,000,000 waiting durable timers", "durable-growth", names, 2 * MILLION, 1));
      add(
          "durable-ide",
          () ->
              new Launcher(Jvm.IN_AN_IDE, quick)
                  .scenario(
                      "200,000 waiting durable timers, with the quick compiler",
                      "durable-growth",
                      names,
                      200_000,
                      1));
    }
  }

  Set<String> names() {
    return sections.keySet();
  }

  /** The sections that "all" runs. The others run only by name. */
  List<String> published() {
    return published;
  }

  Table run(String name) throws Exception {
    return sections.get(name).call();
  }

  private void addApplications() {
    add(
        "scheduled",
        () -> app.sideBySide("Ten @Scheduled methods, cold", "scheduled", SCHEDULERS, 8, 4));
    add(
        "start",
        () -> app.scenario("Starting with ten @Scheduled methods", "start", SCHEDULERS, 1, 20));
    add("small", this::tenTasks);
    add("rates", () -> large.scenario("Fixed rates", "rates", SCHEDULERS, 200_000, 3));
    add("busy", () -> small.scenario("Beside 32 busy threads", "busy", SCHEDULERS, 6, 3));
  }

  private void addManyTimers() {
    List<String> churning = timersAnd("NettyTimer", "TimeWheelScheduler, Duration");
    add("churn", () -> large.jmh("Churn", "Operations.churn", churning, MILLION, 1, 3));
    add("postpone", () -> large.jmh("Postpone", "Operations.postpone", TIMERS, MILLION, 1, 2));
    add(
        "fire",
        () -> large.scenario("Fire", "fire", timersAnd("WheelTimer, Runnable::run"), MILLION, 3));
    add(
        "memory",
        () -> large.scenario("Memory per timer", "memory", timersAnd("NettyTimer"), MILLION, 1));
    add("idle", () -> small.sideBySide("Idle", "idle", timersAnd("NettyTimer", METERED), 1, 1));
    add("reactor", this::reactor);
  }

  private void addFeatures() {
    add("maps", this::maps);
    add("expiry", () -> large.scenario("Expiry of a map's entries", "expiry", MAPS, 100_000, 1));
    add("jobs", this::jobs);
    add("monitoring", this::monitoring);
    add(
        "manual",
        () -> small.scenario("Ten jobs for a year", "manual", List.of("ManualTime"), 365, 3));
    add("shutdown", () -> large.scenario("Shutdown", "shutdown", SCHEDULERS, MILLION, 3));
  }

  private void addVirtualThreads() {
    List<String> both = forBoth(", virtual");
    add(
        "virtual",
        () -> app.scenario("Fixed rates on virtual threads", "virtual", both, 50_000, 2));
    add(
        "virtual-scheduled",
        () -> app.sideBySide("Ten @Scheduled methods on virtual threads", "scheduled", both, 8, 2));
  }

  private void addUnpublished() {
    List<String> keyed = List.of("KeyedTimers", "ExpiringMap", "Caffeine", "Map of Spring futures");
    List<String> metered = List.of("TimeWheelScheduler", METERED);
    add("keyed", () -> large.jmh("Touching a key", "Keys.touch", keyed, MILLION, 1, 2));
    add(
        "workers",
        () -> large.scenario("Fixed rates on a pool", "rates", forBoth(", 8 workers"), 200_000, 2));
    add(
        "cron",
        () -> large.scenario("Cron series", "cron", forBoth("", ", many expressions"), 50_000, 2));
    add("bursts", () -> large.scenario("Bursts of execute", "bursts", SCHEDULERS, 2, 3));
    add("crowd", () -> large.scenario("200 producers", "crowd", SCHEDULERS, 200, 3));
    add(
        "meters",
        () -> large.scenario("Fire, with a scrape every second", "fire", metered, MILLION, 3));
    add(
        "aggregator",
        () -> large.scenario("Aggregator, per message", "aggregator", SCHEDULERS, 100_000, 3));
    add("producers", this::producers);
    add("cascade", this::cascade);
    add("growth", this::growth);
    add("structures", this::structures);
  }

  private void add(String name, Callable<Table> section) {
    sections.put(name, section);
  }

  private static List<String> timersAnd(String... others) {
    return Stream.concat(TIMERS.stream(), Stream.of(others)).toList();
  }

  /** Our scheduler and Spring's, in each of the variants. */
  private static List<String> forBoth(String... variants) {
    return Stream.of(variants)
        .flatMap(variant -> SCHEDULERS.stream().map(name -> name + variant))
        .toList();
  }

  private Table tenTasks() throws Exception {
    Table table = app.sideBySide("Ten tasks", "small", SCHEDULERS, 5, 4);
    table.addRows("", app.sideBySide("Ten tasks", "small", forBoth(", warm"), 5, 3));
    return table;
  }

  private Table reactor() throws Exception {
    List<String> subjects =
        List.of(
            "ReactorScheduler", "parallel", "ReactorScheduler, 8 threads", "parallel, 8 threads");
    Table table = new Table("Mono.timeout that never fires, by the number in flight");
    for (int size : new int[] {1000, MILLION}) {
      String suffix = ", " + Table.format(size);
      table.addRows(suffix, large.scenario("Mono.timeout" + suffix, "reactor", subjects, size, 2));
    }
    return table;
  }

  private Table maps() throws Exception {
    Table table = new Table("Expiring maps, by entries and threads: CPU ns");
    for (int size : new int[] {1000, MILLION}) {
      for (int threads : new int[] {1, 8}) {
        String suffix = ", " + Table.format(size) + (threads == 1 ? "" : ", 8 threads");
        table.addRows(suffix, calls("Maps", List.of("get", "put", "touch"), MAPS, size, threads));
      }
    }
    return table;
  }

  private Table jobs() throws Exception {
    List<String> subjects = List.of("TimeWheelScheduler", "Map of Spring futures");
    List<String> methods = List.of("addAndCancel", "reschedule", "getJobs");
    Table table = new Table("Named jobs, by their number: CPU ns");
    for (int size : new int[] {10, 100_000}) {
      table.addRows(", " + Table.format(size), calls("NamedJobs", methods, subjects, size, 1));
    }
    return table;
  }

  private Table monitoring() throws Exception {
    Table table = new Table("A request over loopback, by the number pending");
    for (int size : new int[] {10, MILLION}) {
      String suffix = ", " + Table.format(size);
      table.addRows(
          suffix, large.scenario("Monitoring" + suffix, "monitoring", SCHEDULERS, size, 1));
    }
    return table;
  }

  private Table producers() throws Exception {
    Table table = new Table("Churn by number of producers, elapsed ns per operation of them all");
    for (int threads : new int[] {1, 2, 8}) {
      Table churn =
          large.jmh(threads + " producers", "Operations.churn", TIMERS, MILLION, threads, 1);
      table.addColumn("" + threads, churn, "time, ns");
    }
    return table;
  }

  private Table cascade() throws Exception {
    List<String> subjects =
        List.of(
            "empty wheel",
            "far2",
            "far2, postponed",
            "far1, postponed",
            "overflow",
            "far2, postponed, 100 us",
            "far1, postponed, 100 us",
            "Kafka");
    return large.scenario("Cascade", "cascade", subjects, 5 * MILLION, 3);
  }

  private Table growth() throws Exception {
    Table table = new Table("Growth with the number pending: CPU ns, and bytes per timer");
    for (int size : new int[] {1000, 100_000, 10 * MILLION}) {
      String suffix = ", " + Table.format(size);
      Table costs = calls("Operations", List.of("churn", "postpone"), TIMERS, size, 1);
      costs.addColumn("fire", large.scenario("Fire" + suffix, "fire", OURS, size, 1), CPU);
      costs.addColumn("bytes", large.scenario("Memory" + suffix, "memory", OURS, size, 1), "bytes");
      table.addRows(suffix, costs);
    }
    return table.sorted(TIMERS);
  }

  private Table structures() throws Exception {
    List<String> subjects =
        List.of("TimingWheel", "Agrona", "PriorityQueue", "TreeMap", "ConcurrentSkipListMap");
    Table table = new Table("Single-threaded structures, CPU ns");
    for (int size : new int[] {100, MILLION}) {
      table.addRows(
          ", " + Table.format(size),
          calls("Structures", List.of("cancel", "expire"), subjects, size, 1));
    }
    return table;
  }

  /** The CPU of each of a JMH class's methods as a column, from one JVM for each cell. */
  private Table calls(
      String type, List<String> methods, List<String> subjects, int size, int threads)
      throws Exception {
    Table table = new Table(type);
    for (String method : methods) {
      String benchmark = type + "." + method;
      String title = benchmark + ", " + Table.format(size);
      table.addColumn(method, large.jmh(title, benchmark, subjects, size, threads, 1), CPU);
    }
    return table;
  }
}

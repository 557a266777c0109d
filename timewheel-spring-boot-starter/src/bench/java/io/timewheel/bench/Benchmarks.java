package io.timewheel.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.util.Assert;

/**
 * Runs the benchmarks, and writes {@code results.md} and {@code chart.svg} to {@code target/bench}.
 * The arguments are the names of {@link Sections}; "all", for the published ones; and "quick", for
 * one short run of each case.
 */
public final class Benchmarks {
  private static final List<String> HEADLINE = List.of("churn", "postpone", "fire", "memory");

  private Benchmarks() {}

  public static void main(String[] args) throws Exception {
    List<String> names = new ArrayList<>(List.of(args));
    Sections sections = new Sections(names.remove("quick"));
    if (names.remove("all")) {
      names.addAll(0, sections.published());
    }
    Set<String> known = sections.names();
    Assert.isTrue(
        known.containsAll(names), "Unknown section in " + names + ": choose from " + known);
    run(sections, names.isEmpty() ? HEADLINE : names);
  }

  private static void run(Sections sections, List<String> names) throws Exception {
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
      Table table = sections.run(name);
      tables.put(name, table);
      System.out.println("\n" + table.toMarkdown());
      Files.writeString(
          directory.resolve("results.md"), report.append("\n").append(table.toMarkdown()));
    }
    if (names.containsAll(HEADLINE)) {
      Chart chart = new Chart();
      chart.add("Schedule + cancel, CPU ns", tables.get("churn").medians(Sections.CPU));
      chart.add("Postpone, CPU ns", tables.get("postpone").medians(Sections.CPU));
      chart.add("Fire, CPU ns", tables.get("fire").medians(Sections.CPU));
      chart.add("Bytes per timer", tables.get("memory").medians("bytes"));
      Files.writeString(
          directory.resolve("chart.svg"),
          chart.toSvg(
              Sections.TIMERS, "1,000,000 timers pending; " + machine + "; shorter is better"));
    }
    System.out.println("Written to " + directory.toAbsolutePath());
  }
}

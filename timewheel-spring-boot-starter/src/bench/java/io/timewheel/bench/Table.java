package io.timewheel.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Figures by row and column. A cell keeps every sample, and shows their median and range. */
final class Table {
  final String title;
  private final Map<String, Map<String, List<Double>>> rows = new LinkedHashMap<>();
  private final Set<String> columns = new LinkedHashSet<>();

  Table(String title) {
    this.title = title;
  }

  void add(String row, String column, double sample) {
    columns.add(column);
    rows.computeIfAbsent(row, r -> new HashMap<>())
        .computeIfAbsent(column, c -> new ArrayList<>())
        .add(sample);
  }

  /** Copies one column of another table, under a new heading. */
  void addColumn(String heading, Table source, String column) {
    source.rows.forEach(
        (row, cells) -> cells.get(column).forEach(sample -> add(row, heading, sample)));
  }

  /** Copies the rows of another table, with a suffix on their names. */
  void addRows(String suffix, Table source) {
    columns.addAll(source.columns);
    source.rows.forEach((row, cells) -> rows.put(row + suffix, cells));
  }

  /** The same table, with its rows grouped by what their names start with. */
  Table sorted(List<String> prefixes) {
    Table sorted = new Table(title);
    sorted.columns.addAll(columns);
    for (String prefix : prefixes) {
      rows.keySet().stream()
          .filter(row -> row.startsWith(prefix))
          .forEach(row -> sorted.rows.put(row, rows.get(row)));
    }
    return sorted;
  }

  Map<String, Double> medians(String column) {
    Map<String, Double> medians = new LinkedHashMap<>();
    rows.forEach((row, cells) -> medians.put(row, median(cells.get(column))));
    return medians;
  }

  String toMarkdown() {
    StringBuilder text = new StringBuilder("### " + title + "\n\n");
    text.append("| | ")
        .append(String.join(" | ", columns))
        .append(" |\n|---|")
        .append("--:|".repeat(columns.size()));
    rows.forEach(
        (row, cells) ->
            text.append("\n| ")
                .append(row)
                .append(
                    columns.stream()
                        .map(column -> cell(cells.get(column)))
                        .collect(Collectors.joining(" | ", " | ", " |"))));
    return text.append("\n").toString();
  }

  static String format(double value) {
    String pattern =
        value >= 20 || value == Math.rint(value) ? "%,.0f" : value >= 2 ? "%.1f" : "%.2f";
    return String.format(Locale.ROOT, pattern, value);
  }

  private static String cell(List<Double> samples) {
    if (samples == null) {
      return "";
    }
    String low = format(Collections.min(samples));
    String high = format(Collections.max(samples));
    return format(median(samples)) + (low.equals(high) ? "" : " (" + low + "-" + high + ")");
  }

  private static double median(List<Double> samples) {
    List<Double> sorted = samples.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }
}

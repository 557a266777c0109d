package io.timewheel.bench;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Bar charts side by side, as one SVG that reads on a light or a dark page. */
final class Chart {
  private static final int LABELS = 150;
  private static final int PANEL = 200;
  private static final int ROW = 24;

  private final Map<String, Map<String, Double>> panels = new LinkedHashMap<>();

  void add(String title, Map<String, Double> values) {
    panels.put(title, values);
  }

  String toSvg(List<String> subjects, String caption) {
    int width = LABELS + PANEL * panels.size();
    int height = 70 + ROW * subjects.size();
    StringBuilder svg =
        new StringBuilder(
            String.format(
                Locale.ROOT,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">%n"
                    + "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>%n",
                width,
                height));
    for (int row = 0; row < subjects.size(); row++) {
      svg.append(text(8, 52 + ROW * row, subjects.get(row), isOurs(subjects.get(row))));
    }
    int x = LABELS;
    for (var panel : panels.entrySet()) {
      svg.append(text(x, 24, panel.getKey(), true));
      double most = subjects.stream().mapToDouble(panel.getValue()::get).max().orElseThrow();
      for (int row = 0; row < subjects.size(); row++) {
        double value = panel.getValue().get(subjects.get(row));
        int length = (int) Math.ceil(140 * value / most);
        boolean ours = isOurs(subjects.get(row));
        svg.append(
            String.format(
                Locale.ROOT,
                "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"16\" fill=\"%s\"/>%n",
                x,
                40 + ROW * row,
                length,
                ours ? "#1559b7" : "#aab3bf"));
        svg.append(text(x + length + 5, 52 + ROW * row, Table.format(value), ours));
      }
      x += PANEL;
    }
    return svg.append(text(8, height - 10, caption, false)).append("</svg>\n").toString();
  }

  private static boolean isOurs(String subject) {
    return subject.contains("Wheel");
  }

  private static String text(int x, int y, String content, boolean bold) {
    return "<text x=\""
        + x
        + "\" y=\""
        + y
        + "\""
        + (bold ? " font-weight=\"bold\">" : ">")
        + content
        + "</text>\n";
  }
}

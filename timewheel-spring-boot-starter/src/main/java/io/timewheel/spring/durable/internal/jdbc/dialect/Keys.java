package io.timewheel.spring.durable.internal.jdbc.dialect;

import io.timewheel.spring.durable.internal.model.TimerId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;

/** Timers of one name, few enough for one statement. As an argument it fills {@link #where}. */
public record Keys(String name, List<String> keys) {
  private static final int MOST = 512;

  /** Groups timers by name. */
  public static List<Keys> of(Collection<TimerId> ids) {
    List<Keys> groups = new ArrayList<>();
    ids.stream()
        .collect(
            Collectors.groupingBy(
                TimerId::name, Collectors.mapping(TimerId::key, Collectors.toList())))
        .forEach(
            (name, keys) -> {
              for (int from = 0; from < keys.size(); from += MOST) {
                groups.add(new Keys(name, keys.subList(from, Math.min(from + MOST, keys.size()))));
              }
            });
    return groups;
  }

  /** The condition for these timers. */
  public String where() {
    return " where timer_key in " + Tables.parameters(keys.size()) + " and name = ?";
  }
}

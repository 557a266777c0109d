package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.TimerId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;

/** Timers of one name, few enough for one statement. As an argument it fills {@link #where}. */
record Keys(String name, List<String> keys) {
  private static final int MOST = 512;

  static Keys of(TimerId id) {
    return new Keys(id.name(), List.of(id.key()));
  }

  static List<Keys> of(Collection<TimerId> ids) {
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

  String where() {
    return " where timer_key in " + Tables.parameters(keys.size()) + " and name = ?";
  }
}

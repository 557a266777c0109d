package io.timewheel.spring.durable.internal.jdbc.dialect;

import java.util.List;

/** A piece of a statement with its arguments. As an argument itself, it stands for those. */
public record Clause(String text, List<Object> arguments) {
  /** Takes the arguments in the order of their parameters. */
  public static Clause of(String text, Object... arguments) {
    return new Clause(text, List.of(arguments));
  }
}

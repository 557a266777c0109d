package io.timewheel.spring.durable.internal.jdbc.dialect;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * The start of the tables' names, which may name a schema. Statements and scripts are written with
 * the default, and never contain users' text.
 */
public record TablePrefix(String text) {
  private static final String DEFAULT = "timewheel_";
  private static final Pattern VALID =
      Pattern.compile("([A-Za-z_]\\w{0,62}\\.)?[A-Za-z_]\\w{0,39}");

  /** The name of a table, and not of an index, which takes no schema. */
  private static final Pattern NAME =
      Pattern.compile(
          DEFAULT + "((timers|timers_v[23]|instances|names|runs|receipts|version)\\b)?");

  /**
   * Throws unless the text {@linkplain #isValid is valid}. A schema alone keeps the default names.
   */
  public TablePrefix {
    Assert.isTrue(isValid(text), "Not a table prefix: " + text);
    text = withNames(text);
  }

  /** Whether the text can stand in a statement without quotes. */
  public static boolean isValid(String text) {
    return VALID.matcher(withNames(text)).matches();
  }

  private static String withNames(String text) {
    return text.endsWith(".") ? text + DEFAULT : text;
  }

  /** Null if it names none. */
  public @Nullable String schema() {
    return text.contains(".") ? text.substring(0, text.indexOf('.')) : null;
  }

  /** The part after any schema. */
  public String withoutSchema() {
    return text.substring(text.indexOf('.') + 1);
  }

  /** Whether that part is the one in the shipped scripts. */
  public boolean hasDefaultNames() {
    return withoutSchema().equals(DEFAULT);
  }

  /** Puts this prefix into a statement or a script. */
  public String applyTo(String sql) {
    return text.equals(DEFAULT)
        ? sql
        : NAME.matcher(sql)
            .replaceAll(name -> name.group(1) == null ? withoutSchema() : text + name.group(1));
  }
}

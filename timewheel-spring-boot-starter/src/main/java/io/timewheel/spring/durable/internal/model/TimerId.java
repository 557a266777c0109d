package io.timewheel.spring.durable.internal.model;

import java.util.regex.Pattern;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** A checked name and key. */
public record TimerId(String name, String key) {
  /** In characters. */
  public static final int MAX_NAME_LENGTH = 64;

  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9._-]{1," + MAX_NAME_LENGTH + "}");

  /** Drivers reject or mangle some of these, and keys are written to the log. */
  public static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cs}\\p{Zl}\\p{Zp}]");

  private static final int MAX_KEY_LENGTH = 200;

  /** Throws unless both parts are allowed. */
  public static TimerId of(String name, String key) {
    return new TimerId(checkName(name), checkKey(key));
  }

  /** Returns a key, or throws. */
  public static String checkKey(String key) {
    Assert.notNull(key, "The key of a durable timer must not be null");
    if (key.isEmpty() || key.length() > MAX_KEY_LENGTH || !isPrintable(key)) {
      throw new IllegalArgumentException(
          "The key of a durable timer must be 1 to "
              + MAX_KEY_LENGTH
              + " characters with no control character, but is "
              + quote(key));
    }
    return key;
  }

  /** Returns a name, or throws. */
  public static String checkName(String name) {
    Assert.notNull(name, "The name of a durable timer must not be null");
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "The name of a durable timer must be 1 to 64 letters, digits, '.', '-' or '_', but is "
              + quote(name));
    }
    return name;
  }

  @Override
  public String toString() {
    return "'" + name + "' with key '" + key + "'";
  }

  /** Most keys are ASCII, for which a pattern is needlessly slow. */
  private static boolean isPrintable(String key) {
    for (int i = 0; i < key.length(); i++) {
      if (key.charAt(i) < ' ' || key.charAt(i) > '~') {
        return !UNPRINTABLE.matcher(key).find();
      }
    }
    return true;
  }

  private static String quote(String text) {
    String shown = UNPRINTABLE.matcher(StringUtils.truncate(text, 70)).replaceAll("?");
    return "'" + shown + "' (" + text.length() + " characters)";
  }
}

package io.timewheel.spring.internal.bridge;

import java.util.regex.Pattern;

/** Keeps an application's text from forging lines in the log. */
public final class LogText {
  private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

  private LogText() {}

  public static String oneLine(String text) {
    return CONTROLS.matcher(text).replaceAll("?");
  }
}

package io.timewheel.spring;

import java.util.regex.Pattern;

/** Keeps an application's text from forging lines in the log. */
final class LogText {
  private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

  private LogText() {}

  static String oneLine(String text) {
    return CONTROLS.matcher(text).replaceAll("?");
  }
}

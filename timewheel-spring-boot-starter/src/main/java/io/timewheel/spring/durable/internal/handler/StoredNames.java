package io.timewheel.spring.durable.internal.handler;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Tells a payload's field that was stored under another name from one that has been removed. */
final class StoredNames {
  private static final Pattern ACCESSOR_PREFIX = Pattern.compile("^(set|with|get|is)(?=\\p{Lu})");
  private static final Pattern SEPARATORS = Pattern.compile("[^\\p{L}\\p{N}]");

  private StoredNames() {}

  /** A payload that would arrive with fields missing. The message quotes nothing from it. */
  @SuppressWarnings("serial")
  static final class MismatchException extends IllegalArgumentException {
    MismatchException(String message) {
      super(message);
    }
  }

  /**
   * The name of a property before any naming strategy applies.
   *
   * @param member a field, an accessor, or the constructor or factory that has the parameter
   * @param parameter the parameter's index, or -1
   */
  static String inJava(Member member, int parameter) {
    if (parameter >= 0) {
      return ((Executable) member).getParameters()[parameter].getName();
    }
    return member instanceof Field
        ? member.getName()
        : StringUtils.uncapitalize(ACCESSOR_PREFIX.matcher(member.getName()).replaceFirst(""));
  }

  /**
   * Throws unless a stored field that a class does not know can be taken for a removed one.
   *
   * @param known the names that the class does know
   * @param rootName what root wrapping would call the class
   */
  static void checkRemoved(String stored, @Nullable Collection<Object> known, String rootName) {
    if (stored.equals(rootName)) {
      throw new MismatchException("It was stored with root wrapping, which is now off");
    }
    String letters = lettersOf(stored);
    for (Object name : known == null ? List.of() : known) {
      // A name can be known and yet unread, as that of a property with only a getter is.
      if (!stored.equals(name) && letters.equals(lettersOf(name.toString()))) {
        throw new MismatchException(
            "It has the field '" + name + "' under another naming strategy");
      }
    }
  }

  private static String lettersOf(String name) {
    return SEPARATORS.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
  }
}

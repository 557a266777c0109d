package io.timewheel.bench;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The kinds of JVM that a case runs in. */
enum Jvm {
  /** A fixed heap that is touched beforehand, so that page faults are not counted as a cost. */
  LARGE("-XX:+UseG1GC", "-Xms3g", "-Xmx3g", "-XX:+AlwaysPreTouch"),

  /** For cases that allocate little. */
  SMALL("-XX:+UseG1GC"),

  /** With only the quick compiler, as IDEs and {@code spring-boot:run} start an application. */
  IN_AN_IDE("-XX:+UseG1GC", "-XX:TieredStopAtLevel=1"),

  /**
   * Has only the jars of a minimal Boot application, and the starter unless it is Spring's case.
   */
  APPLICATION("-XX:+UseG1GC");

  private static final Pattern MINIMAL =
      Pattern.compile(
          "(spring-(boot|boot-autoconfigure|core|aop|beans|context|expression)|commons-logging"
              + "|micrometer-(observation|commons)|logback-\\w+|slf4j-api|(jul|log4j)-to-slf4j"
              + "|log4j-api|jakarta.annotation-api|jspecify|snakeyaml|HdrHistogram)-\\d.*");

  private final String options;

  Jvm(String... options) {
    this.options = String.join(" ", options);
  }

  String[] options() {
    return options.split(" ", -1);
  }

  /** The command line, up to the main class. */
  List<String> command(String subject) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(options()));
    String all = System.getProperty("java.class.path");
    command.addAll(List.of("-cp", this == APPLICATION ? minimal(all, subject) : all));
    return command;
  }

  /** Our own entries go last, since looking in a folder first would slow every class's loading. */
  private static String minimal(String classPath, String subject) {
    List<Path> entries = Stream.of(classPath.split(File.pathSeparator, -1)).map(Path::of).toList();
    Stream<Path> libraries =
        entries.stream().filter(entry -> MINIMAL.matcher(nameOf(entry)).matches());
    Stream<Path> ours =
        entries.stream()
            .filter(
                entry ->
                    subject.startsWith("Spring")
                        ? Files.exists(entry.resolve("io/timewheel/bench"))
                        : Files.isDirectory(entry) || nameOf(entry).startsWith("timewheel"));
    return Stream.concat(libraries, ours)
        .map(Path::toString)
        .collect(Collectors.joining(File.pathSeparator));
  }

  private static String nameOf(Path entry) {
    return entry.getFileName().toString();
  }
}

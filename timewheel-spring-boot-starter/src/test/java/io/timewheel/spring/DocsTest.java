package io.timewheel.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.BeanUtils;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.test.util.ReflectionTestUtils;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Compiles every Java snippet of the README and the manual, and runs those on time-outs. */
class DocsTest {
  private static final Pattern SNIPPET = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
  private static final Pattern DECLARES_A_TYPE =
      Pattern.compile("^(?:class|record|interface) (\\w+)", Pattern.MULTILINE);

  /** The snippets leave their imports out. */
  private static final String IMPORTS =
      Stream.of(
              "com.github.benmanes.caffeine.cache.*",
              "io.github.resilience4j.timelimiter.TimeLimiter",
              "io.lettuce.core.resource.ClientResources",
              "io.timewheel.*",
              "io.timewheel.adapter.*",
              "io.timewheel.spring.*",
              "io.timewheel.spring.durable.*",
              "io.timewheel.spring.test.*",
              "java.time.*",
              "java.util.*",
              "java.util.concurrent.*",
              "java.util.function.Supplier",
              "org.junit.jupiter.api.*",
              "org.springframework.beans.factory.annotation.*",
              "org.springframework.boot.task.*",
              "org.springframework.boot.test.context.*",
              "org.springframework.context.annotation.*",
              "org.springframework.context.event.*",
              "org.springframework.jdbc.core.simple.JdbcClient",
              "org.springframework.scheduling.*",
              "org.springframework.scheduling.annotation.*",
              "org.springframework.scheduling.support.*",
              "org.springframework.stereotype.*",
              "org.springframework.transaction.annotation.*",
              "reactor.core.publisher.Mono",
              "reactor.core.scheduler.Schedulers",
              "io.timewheel.Timeout",
              "org.springframework.context.event.EventListener",
              "static org.assertj.core.api.Assertions.*")
          .map(name -> "import " + name + ";")
          .collect(Collectors.joining());

  private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();

  /** Has the test's class path, and opens its jars once for all snippets. */
  private static final StandardJavaFileManager FILES =
      COMPILER.getStandardFileManager(null, null, null);

  @TempDir Path directory;

  @AfterAll
  static void closeTheJars() throws IOException {
    FILES.close();
  }

  static List<Arguments> snippets() throws IOException {
    Path root = Docs.root();
    List<Path> pages = new ArrayList<>(List.of(root.resolve("README.md")));
    try (Stream<Path> files = Files.list(root.resolve("docs"))) {
      files.filter(file -> file.toString().endsWith(".md")).sorted().forEach(pages::add);
    }
    List<Arguments> snippets = new ArrayList<>();
    for (Path page : pages) {
      SNIPPET
          .matcher(Files.readString(page))
          .results()
          .forEach(match -> snippets.add(Arguments.of(page.getFileName(), match.group(1))));
    }
    return snippets;
  }

  @ParameterizedTest(name = "{index}: {0}")
  @MethodSource("snippets")
  void compiles(Path page, String snippet) throws IOException {
    String code =
        DECLARES_A_TYPE.matcher(snippet).find()
            ? snippet
            : "class Snippet { void run() throws Exception {" + snippet + "}}";
    Path source = Files.writeString(directory.resolve("Snippet.java"), IMPORTS + code);
    var errors = new StringWriter();
    boolean compiled =
        COMPILER
            .getTask(
                errors, FILES, null, List.of("-proc:none"), null, FILES.getJavaFileObjects(source))
            .call();
    assertThat(compiled).as("%s:%n%s", page, errors).isTrue();
  }

  static Stream<Arguments> timeoutSnippets() throws IOException {
    return snippets().stream().filter(snippet -> snippet.get()[0].equals(Path.of("timeouts.md")));
  }

  /** A snippet is either a configuration class or a list of statements. */
  @ParameterizedTest(name = "{index}: {0}")
  @MethodSource("timeoutSnippets")
  void runs(Path page, String snippet) throws Exception {
    compiles(page, snippet);
    Matcher type = DECLARES_A_TYPE.matcher(snippet);
    URL[] classes = {directory.toUri().toURL()};
    try (var loader = new URLClassLoader(classes, getClass().getClassLoader())) {
      if (type.find()) {
        new AnnotationConfigApplicationContext(loader.loadClass(type.group(1))).close();
      } else {
        Object statements = BeanUtils.instantiateClass(loader.loadClass("Snippet"));
        ReflectionTestUtils.invokeMethod(statements, "run");
      }
      assertThat(Mono.delay(Duration.ofMillis(1)).block()).isZero();
    } finally {
      Schedulers.resetFactory();
    }
  }
}

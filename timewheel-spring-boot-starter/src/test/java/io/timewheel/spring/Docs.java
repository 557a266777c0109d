package io.timewheel.spring;

import java.nio.file.Files;
import java.nio.file.Path;

/** Finds the manual, from whichever module the tests run in. */
public final class Docs {
  private Docs() {}

  /** The folder that holds the README and {@code docs}. */
  public static Path root() {
    Path root = Path.of("").toAbsolutePath();
    while (!Files.exists(root.resolve("docs"))) {
      root = root.getParent();
    }
    return root;
  }
}

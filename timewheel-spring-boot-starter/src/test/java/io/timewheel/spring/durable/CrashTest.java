package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.ChildJvm;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** Instances in JVMs of their own, which die without warning. */
class CrashTest extends OnDatabases {
  private static final int HALTED = 77;

  /** The poison kills the JVM while its neighbours run, if they were claimed along with it. */
  static class Poisoned {

    public static void main(String[] settings) {
      try (App app = App.start(Poisoned.class, settings)) {
        eventually().until(() -> app.timers().counts().pending() == 0);
      }
    }

    @DurableHandler("job")
    void handle(String key) throws InterruptedException {
      if (key.equals("poison")) {
        Runtime.getRuntime().halt(HALTED);
      }
      MILLISECONDS.sleep(200);
      System.out.println("finished " + key);
    }
  }

  @OnEveryDatabaseAtOnce
  void aHandlerThatKillsTheJvmIsParkedAndItsNeighboursRun(TestDatabase database) throws Exception {
    try (App app = start(database, NoHandlers.class)) {
      Stream.of("a", "poison", "z")
          .forEach(key -> app.timers().schedule("job", key, Instant.EPOCH, null));
    }
    StringBuilder output = new StringBuilder();
    for (int life = 1; life <= 5; life++) {
      try (ChildJvm jvm =
          ChildJvm.start(directory, List.of(), Poisoned.class, settings(database))) {
        assertThat(jvm.process().waitFor()).as(jvm.output()).isEqualTo(life < 5 ? HALTED : 0);
        output.append(jvm.output());
      }
    }
    assertThat(output)
        .contains("finished a", "finished z", "'poison' is parked, because 4 instances");
    App app = start(database, Gate.class);
    assertThat(app.timers().parked("job", 10)).containsExactly("poison");
    assertThat(app.timers().find("job", "poison").orElseThrow().lastError())
        .isEqualTo("4 instances in a row died while running it");
    assertThat(app.timers().retry("job", "poison")).isTrue();
    app.bean(Gate.class).awaitStarted("poison");
  }

  /** Halts as soon as its last call has returned, which leaves no time to write anything more. */
  static class Hasty {
    public static void main(String[] settings) {
      App app = App.start(Hasty.class, settings);
      app.timers().schedule("job", "cancelled", FAR, null);
      Runnable calls =
          () -> {
            app.timers().cancel("job", "cancelled");
            app.timers().schedule("job", UUID.randomUUID().toString(), FAR, null);
          };
      if (Boolean.getBoolean("transaction")) {
        app.transaction().executeWithoutResult(status -> calls.run());
      } else {
        calls.run();
      }
      Runtime.getRuntime().halt(HALTED);
    }
  }

  @OnEveryDatabaseAtOnce
  void whatWasAcknowledgedSurvives(TestDatabase database) throws Exception {
    for (String option : List.of("-Dtransaction=false", "-Dtransaction=true")) {
      try (ChildJvm jvm =
          ChildJvm.start(directory, List.of(option), Hasty.class, settings(database))) {
        assertThat(jvm.process().waitFor()).as(jvm.output()).isEqualTo(HALTED);
      }
    }
    DurableTimers timers = start(database, NoHandlers.class).timers();
    assertThat(timers.cancel("job", "cancelled")).isFalse();
    assertThat(timers.counts().pending()).isEqualTo(2);
  }
}

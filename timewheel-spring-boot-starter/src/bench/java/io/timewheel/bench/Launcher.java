package io.timewheel.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.springframework.util.Assert;

/**
 * Runs each case in a JVM of its own and shows progress. Repeats go round the subjects, so that a
 * slow spell of the machine falls on all of them.
 */
record Launcher(Jvm jvm, boolean quick) {
  /** Runs a JMH benchmark, named as in "Operations.churn". */
  Table jmh(
      String title, String benchmark, List<String> subjects, int pending, int threads, int forks)
      throws RunnerException {
    Table table = new Table(title);
    TimeValue iteration = TimeValue.milliseconds(quick ? 300 : 500);
    for (int fork = 0; fork < (quick ? 1 : forks); fork++) {
      for (String subject : subjects) {
        progress(title, subject);
        var options =
            new OptionsBuilder()
                .include("\\." + benchmark + "$")
                .param("subject", subject)
                .param("pending", Integer.toString(pending))
                .threads(threads)
                .forks(1)
                .jvmArgs(jvm.options())
                .mode(Mode.Throughput)
                .timeUnit(NANOSECONDS)
                // Many threads leave the compiler little of the processors.
                .warmupIterations(threads > 2 ? 6 : 3)
                .warmupTime(iteration)
                .measurementIterations(4)
                .measurementTime(iteration)
                .addProfiler(CpuProfiler.class)
                .addProfiler(GCProfiler.class)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT);
        var iterations =
            new Runner(options.build()).runSingle().getAggregatedResult().getIterationResults();
        // The profilers count the tear-down as part of the last iteration, so that one is left out.
        for (IterationResult result : List.copyOf(iterations).subList(0, iterations.size() - 1)) {
          table.add(subject, "CPU, ns", result.getSecondaryResults().get("cpu").getScore());
          table.add(subject, "time, ns", 1 / result.getPrimaryResult().getScore());
          table.add(
              subject,
              "bytes allocated",
              Math.rint(result.getSecondaryResults().get("gc.alloc.rate.norm").getScore()));
        }
      }
    }
    return table;
  }

  Table scenario(String title, String name, List<String> subjects, int size, int forks)
      throws IOException, InterruptedException {
    Table table = new Table(title);
    for (int fork = 0; fork < (quick ? 1 : forks); fork++) {
      for (String subject : subjects) {
        collect(table, subject, start(title, name, subject, size));
      }
    }
    return table;
  }

  /**
   * For loads that leave the machine idle. What a wake-up costs then changes severalfold from one
   * minute to the next, so the subjects' JVMs run at the same time.
   */
  Table sideBySide(String title, String name, List<String> subjects, int size, int forks)
      throws IOException, InterruptedException {
    Table table = new Table(title);
    for (int fork = 0; fork < (quick ? 1 : forks); fork++) {
      List<Process> processes = new ArrayList<>();
      for (String subject : subjects) {
        processes.add(start(title, name, subject, size));
      }
      for (int i = 0; i < subjects.size(); i++) {
        collect(table, subjects.get(i), processes.get(i));
      }
    }
    return table;
  }

  private Process start(String title, String name, String subject, int size) throws IOException {
    progress(title, subject);
    List<String> command = jvm.command(subject);
    command.addAll(List.of(Scenario.class.getName(), name, subject, Integer.toString(size)));
    return new ProcessBuilder(command).redirectErrorStream(true).start();
  }

  private static void collect(Table table, String subject, Process process)
      throws IOException, InterruptedException {
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    Assert.state(process.waitFor() == 0, output);
    output
        .lines()
        .filter(line -> line.startsWith(Scenario.PREFIX))
        .map(line -> line.split("\t", -1))
        .forEach(figure -> table.add(subject, figure[1], Double.parseDouble(figure[2])));
  }

  private static void progress(String title, String subject) {
    System.out.printf(
        "[%4d s] %s: %s%n",
        ManagementFactory.getRuntimeMXBean().getUptime() / 1000, title, subject);
  }
}

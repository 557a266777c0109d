package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.timewheel.spring.actuate.DurableJobReport;
import io.timewheel.spring.actuate.DurableReport;
import io.timewheel.spring.actuate.DurableTimersReport;
import io.timewheel.spring.actuate.TimeWheelControlEndpoint;
import io.timewheel.spring.actuate.TimeWheelEndpoint;
import io.timewheel.spring.actuate.TimeWheelMetrics;
import io.timewheel.spring.durable.internal.DatabaseTimers;
import io.timewheel.spring.durable.internal.observe.DurableProblem;
import io.timewheel.spring.durable.internal.observe.ErrorClass;
import io.timewheel.spring.durable.internal.observe.JobFigures;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Import;

/** What the endpoint and the gauges say about durable jobs and timers, on a stopped clock. */
class ProblemsTest extends OnDatabases {
  private static final Instant START = Instant.parse("2027-03-01T00:00:00Z");
  private static final Instant NIGHT = START.plus(Duration.ofHours(3));

  static class Stopped {
    Stopped(TestClock clock) {
      clock.stopAt(START);
    }
  }

  @Import({Stopped.class, Scripted.class})
  static class Nightly {
    volatile Callable<?> work = () -> null;

    @DurableScheduled(name = "nightly", cron = "0 0 3 * * *")
    void run() throws Exception {
      work.call();
    }
  }

  @OnEveryDatabase
  void aHangingJobIsStuckOnceItOutlastsItsSuccessesAlsoSeenFromElsewhere(TestDatabase database) {
    App app = start(database, Nightly.class);
    App other = start(database, Stopped.class, "timewheel.durable.enabled=true");
    var mayEnd = new Semaphore(0);
    app.bean(Nightly.class).work = () -> acquire(mayEnd);
    assertThat(awaitJob(other, job -> true))
        .returns("cron 0 0 3 * * * in UTC", DurableJobReport::schedule)
        .returns(NIGHT.toString(), DurableJobReport::nextRun)
        .returns(null, DurableJobReport::problem);

    setTime(NIGHT, app);
    awaitJob(app, job -> job.state() == JobFigures.State.RUNNING);
    assertThat(jobAt(NIGHT.plusSeconds(10), other).problem()).isNull();
    assertThat(jobAt(NIGHT.plusSeconds(11), other))
        .returns(DurableProblem.STUCK, DurableJobReport::problem)
        .returns(NIGHT.toString(), DurableJobReport::runningSince)
        .returns("2027-03-02T03:00:00Z", DurableJobReport::nextRun)
        .extracting(DurableJobReport::instance)
        .isNotNull()
        .isEqualTo(app.timers().find("nightly", DurableScheduled.KEY).orElseThrow().runningOn());

    Instant later = NIGHT.plusSeconds(20);
    setTime(later, app);
    mayEnd.release();
    assertThat(awaitJob(app, job -> job.lastSuccess() != null && job.runs() == 1))
        .returns(later.toString(), DurableJobReport::lastSuccess)
        .returns(20_000.0, job -> job.lastRun().durationMillis())
        .returns(null, DurableJobReport::recentRuns);
    app.timers().runNow("nightly", DurableScheduled.KEY);
    awaitJob(app, job -> job.state() == JobFigures.State.RUNNING);
    assertThat(jobAt(later.plusSeconds(40), app).problem()).isNull();
    assertThat(jobAt(later.plusSeconds(41), app).problem()).isEqualTo(DurableProblem.STUCK);
    assertThat(gauge(app, "stuck", "nightly")).isEqualTo(1);
    assertThat(gauge(app, "success.age", "nightly")).isEqualTo(41);
  }

  @OnEveryDatabase
  void aJobIsFailingUntilItSucceedsAlsoWithItsAttemptsUsedUp(TestDatabase database) {
    App app = start(database, Nightly.class, "timewheel.durable.max-attempts=2");
    app.bean(Nightly.class).work = () -> Integer.parseInt("secret");
    setTime(NIGHT, app);
    DurableJobReport retrying = awaitJob(app, job -> job.failedAttempts() == 1);
    assertThat(retrying.problem()).isEqualTo(DurableProblem.FAILING);
    assertThat(Instant.parse(retrying.nextRun())).isAfter(NIGHT).isBefore(NIGHT.plusSeconds(60));

    setTime(NIGHT.plusSeconds(60), app);
    assertThat(awaitJob(app, job -> job.failures() == 2 && job.failedAttempts() == 0))
        .returns(DurableProblem.FAILING, DurableJobReport::problem)
        .returns("java.lang.NumberFormatException", DurableJobReport::error)
        .returns("2027-03-02T03:00:00Z", DurableJobReport::nextRun);
    assertThat(report(app).toString()).doesNotContain("secret");
    assertThat(report(app).timers()).extracting(DurableTimersReport::name).containsExactly("job");
    assertThat(gauge(app, "failing", "nightly")).isEqualTo(1);
    assertThat(gauge(app, "success.age", "nightly")).isNaN();

    app.bean(Nightly.class).work =
        () -> {
          throw new ParkTimerException("secret");
        };
    control(app, "run", "nightly", null);
    assertThat(awaitJob(app, job -> job.state() == JobFigures.State.PARKED))
        .returns(DurableProblem.FAILING, DurableJobReport::problem)
        .returns(null, DurableJobReport::nextRun);

    app.bean(Nightly.class).work = () -> null;
    control(app, "run", "nightly", null);
    assertThat(awaitJob(app, job -> job.problem() == null).error()).isNull();
  }

  @OnEveryDatabase
  void overdueHasAGraceAndLeavesOutPausedNamesWhileCountsStayLiteral(TestDatabase database) {
    App app = start(database, Nightly.class);
    app.bean(DatabaseTimers.class).stop();
    app.timers().schedule("elsewhere", "key", START, null);
    control(app, "run", "nightly", null);
    awaitTimers(app, "elsewhere", timers -> true);
    assertThat(reportAt(START.plusSeconds(4), app).overdue()).isZero();
    assertThat(app.timers().counts().overdue()).isEqualTo(2);
    assertThat(reportAt(START.plusSeconds(6), app))
        .returns(2L, DurableReport::overdue)
        .returns(1L, report -> report.jobCounts().overdue())
        .returns(1L, report -> report.timerCounts().overdue());

    control(app, "pause", null, "elsewhere");
    control(app, "pause", "nightly", null);
    assertThat(reportAt(START.plusSeconds(7), app))
        .returns(0L, DurableReport::overdue)
        .returns(1L, report -> report.jobCounts().paused())
        .returns(1L, report -> report.timerCounts().paused());
    assertThat(gauge(app, "paused", "nightly")).isEqualTo(1);
    assertThat(app.timers().counts().overdue()).isEqualTo(2);

    control(app, "resume", null, "elsewhere");
    assertThat(reportAt(START.plusSeconds(11), app).overdue()).isZero();
    assertThat(reportAt(START.plusSeconds(13), app).overdue()).isEqualTo(1);
  }

  @OnEveryDatabase
  void aNameShowsItsFailingAndHangingTimers(TestDatabase database) {
    App app = start(database, Nightly.class);
    app.bean(Scripted.class).then =
        (key, attempt) -> {
          switch (key) {
            case "secret-retried" -> throw new RetryTimerException("secret", Duration.ofHours(1));
            case "secret-parked" -> throw new ParkTimerException("secret");
            default -> new CountDownLatch(1).await();
          }
        };
    for (String key : List.of("secret-retried", "secret-parked", "secret-slow")) {
      app.timers().schedule("job", key, START, "secret");
    }
    app.timers().scheduleRecurring("job", "secret-customer", Duration.ofSeconds(20), "secret");
    String retry = RetryTimerException.class.getName();
    String inAnHour = START.plusSeconds(3600).toString();
    awaitTimers(
        app,
        "job",
        timers ->
            List.of(2L, 1L, 1L, 1L)
                .equals(
                    Arrays.asList(
                        timers.waiting(), timers.running(), timers.retrying(), timers.parked())));

    // A one-off timer may take a minute, and a recurring one ten seconds.
    setTime(START.plusSeconds(20), app);
    assertThat(awaitTimers(app, "job", timers -> timers.running() == 2))
        .returns(DurableProblem.FAILING, DurableTimersReport::problem)
        .returns(retry, DurableTimersReport::error)
        .returns(inAnHour, DurableTimersReport::nextAttempt);
    assertThat(reportAt(START.plusSeconds(31), app).timers().get(0))
        .returns(DurableProblem.STUCK, DurableTimersReport::problem)
        .returns(START.plusSeconds(20).toString(), DurableTimersReport::runningSince);
    DurableReport report = reportAt(START.plusSeconds(61), app);
    assertThat(report.timers().get(0).runningSince()).isEqualTo(START.toString());
    assertThat(report.toString()).doesNotContain("secret");
  }

  @OnEveryDatabase
  void onlyAJobThatNoInstanceDeclaresCanBeRemoved(TestDatabase database) {
    App declaring = start(database, Nightly.class);
    App app = start(database, Stopped.class, "timewheel.durable.enabled=true");
    assertThatThrownBy(() -> control(app, "remove", "nightly", null))
        .hasMessageContaining("A live instance declares");
    declaring.close();

    DurableReport report = reportAt(NIGHT.plusSeconds(60), app);
    assertThat(report.jobs().get(0).problem()).isEqualTo(DurableProblem.UNDECLARED);
    assertThat(report.jobCounts().undeclared()).isEqualTo(1);
    assertThat(report.overdue()).isZero();
    assertThat(meters(app).get("timewheel.durable.undeclared").gauge().value()).isEqualTo(1);
    assertThatThrownBy(() -> control(app, "run", "nightly", null))
        .hasMessageContaining("cannot run");

    control(app, "remove", "nightly", null);
    assertThat(app.timers().find("nightly", DurableScheduled.KEY)).isEmpty();
    eventually().until(() -> report(app), now -> now != null && now.jobs().isEmpty());
  }

  @Test
  void aTimeoutDecidesWhatIsStuck() {
    App app =
        start(TestDatabase.H2, Nightly.class, "timewheel.durable.handlers.nightly.timeout=10m");
    app.bean(Nightly.class).work = () -> acquire(new Semaphore(0));
    setTime(NIGHT, app);
    awaitJob(app, job -> job.state() == JobFigures.State.RUNNING);
    assertThat(jobAt(NIGHT.plusSeconds(600), app).problem()).isNull();
    assertThat(jobAt(NIGHT.plusSeconds(601), app).problem()).isEqualTo(DurableProblem.STUCK);
  }

  @Test
  void problemsStayFreshWhileTheCountOfTheWholeTableHangs() {
    App app = start(TestDatabase.H2, Nightly.class);
    var answers = new CountDownLatch(1);
    app.tap()
        .listen(
            statement -> {
              if (statement.startsWith("select name, count(case")) {
                answers.await();
              }
            });
    app.bean(Scripted.class).alwaysThrow(new ParkTimerException("no"));
    app.timers().schedule("job", "key", START, null);
    try {
      assertThat(awaitTimers(app, "job", timers -> timers.parked() == 1))
          .returns(DurableProblem.FAILING, DurableTimersReport::problem)
          .returns(null, DurableTimersReport::waiting);
      assertThat(meters(app).get("timewheel.durable.pending").gauge().value()).isNaN();
      assertThat(app.tap().count("select name, count(case")).isEqualTo(1);
    } finally {
      answers.countDown();
    }
    awaitTimers(app, "job", timers -> timers.waiting() != null);
  }

  @Test
  void ofManyNamesAHundredAreListedWithProblemsAndPausesFirst() {
    App app = start(TestDatabase.H2, Nightly.class);
    app.transaction()
        .executeWithoutResult(
            status -> {
              for (int i = 1000; i < 2100; i++) {
                app.timers().schedule("name-" + i, "key", i == 2099 ? Instant.EPOCH : FAR, null);
              }
              app.timers().pause("name-2098");
            });
    awaitTimers(app, "name-2099", timers -> timers.overdue() == 1);
    DurableReport report = reportAt(START, app);
    assertThat(report.names()).hasSize(1102);
    assertThat(report.timerCounts().total()).isEqualTo(1101);
    assertThat(report.timers())
        .extracting(DurableTimersReport::name)
        .hasSize(100)
        .startsWith("name-2099", "job", "name-1000")
        .endsWith("name-2098");
  }

  @Test
  void onlyAClassNameComesOutOfAStoredError() {
    assertThat(ErrorClass.of("a.B$C: secret: more; caused by d.E: secret")).isEqualTo("a.B$C");
    assertThat(ErrorClass.of("a.B; caused by d.E: secret")).isEqualTo("a.B");
    assertThat(ErrorClass.of("a.B")).isEqualTo("a.B");
    assertThat(ErrorClass.of("4 instances in a row died while running it")).isNull();
  }

  private static Object acquire(Semaphore permit) throws InterruptedException {
    permit.acquire();
    return null;
  }

  private static void setTime(Instant time, App app) {
    app.clock().stopAt(time);
  }

  private static DurableReport report(App app) {
    return new TimeWheelEndpoint(app.context()).timewheel().durable();
  }

  private static DurableReport reportAt(Instant time, App app) {
    setTime(time, app);
    return eventually()
        .until(
            () -> report(app), report -> report != null && report.time().equals(time.toString()));
  }

  private static DurableJobReport jobAt(Instant time, App app) {
    return reportAt(time, app).jobs().get(0);
  }

  private static DurableJobReport awaitJob(App app, Predicate<DurableJobReport> wanted) {
    return awaitOne(
        app, report -> report.jobs().stream().filter(job -> job.runs() != null).filter(wanted));
  }

  private static DurableTimersReport awaitTimers(
      App app, String name, Predicate<DurableTimersReport> wanted) {
    return awaitOne(
        app,
        report ->
            report.timers().stream().filter(timers -> timers.name().equals(name)).filter(wanted));
  }

  private static <T> T awaitOne(App app, Function<DurableReport, Stream<T>> matches) {
    return eventually()
        .until(
            () -> Stream.ofNullable(report(app)).flatMap(matches).findFirst(), Optional::isPresent)
        .orElseThrow();
  }

  private static void control(App app, String action, String job, String timers) {
    new TimeWheelControlEndpoint(app.context()).control(action, job, null, timers);
  }

  private static MeterRegistry meters(App app) {
    MeterRegistry registry = new SimpleMeterRegistry();
    new TimeWheelMetrics(app.context()).bindTo(registry);
    return registry;
  }

  private static double gauge(App app, String meter, String name) {
    return meters(app).get("timewheel.durable." + meter).tag("name", name).gauge().value();
  }
}

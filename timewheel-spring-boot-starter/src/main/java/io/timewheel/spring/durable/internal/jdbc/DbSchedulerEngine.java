package io.timewheel.spring.durable.internal.jdbc;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerName;
import com.github.kagkarlsson.scheduler.jdbc.DefaultJdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.JdbcTaskRepositoryContext;
import com.github.kagkarlsson.scheduler.task.Execution;
import com.github.kagkarlsson.scheduler.task.Task;
import com.github.kagkarlsson.scheduler.task.TaskInstance;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import io.timewheel.spring.durable.internal.Engine;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.IntFunction;
import javax.sql.DataSource;

/**
 * db-scheduler, which polls, runs the handlers and waits for them at shutdown.
 *
 * <p>Its lock-and-fetch step is ours, since its own cannot claim by name. Its housekeeping is off:
 * that writes heartbeats to the timers' rows and compares them with the local clock, and deletes
 * timers whose name it does not know. So it runs no statement of its own.
 */
public final class DbSchedulerEngine implements Engine {
  private static final String TASK = "timewheel";

  /** As a multiple of the threads. The engine counts a run for a moment after it has woken it. */
  private static final double FETCH_LIMIT = 3;

  /** For handlers that have been interrupted. The engine then interrupts, and waits, once more. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(2);

  private final Scheduler scheduler;

  private DbSchedulerEngine(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  /** Starts engines for the timers of a database. */
  public static Engine.Starter on(DataSource dataSource) {
    return (work, threads, pollEvery, ownThreads) -> {
      Scheduler scheduler =
          Scheduler.create(dataSource, List.<Task<?>>of(task()))
              .tableName(Tables.TIMERS)
              .schedulerName(new SchedulerName.Fixed(TASK))
              .jdbcCustomization(new Fetching(work))
              .pollUsingLockAndFetch(0.5, FETCH_LIMIT)
              .pollingInterval(pollEvery)
              .threads(threads)
              .executorService(Executors.newFixedThreadPool(threads, ownThreads.named("handler")))
              .dueExecutor(Executors.newSingleThreadExecutor(ownThreads.named("poller")))
              .housekeeperExecutor(discarding())
              .shutdownMaxWait(LAST_WAIT)
              .build();
      scheduler.start();
      return new DbSchedulerEngine(scheduler);
    };
  }

  @Override
  public void wake() {
    scheduler.triggerCheckForDueExecutions();
  }

  @Override
  public void stop() {
    scheduler.stop();
  }

  /** A run stores its own outcome. The engine's default after a failure would move the timer. */
  private static Task<Runnable> task() {
    return Tasks.custom(TASK, Runnable.class)
        .onFailure((failed, operations) -> {})
        .execute(
            (instance, context) -> {
              instance.getData().run();
              return (completed, operations) -> {};
            });
  }

  private static ScheduledThreadPoolExecutor discarding() {
    var executor = new ScheduledThreadPoolExecutor(0, new ThreadPoolExecutor.DiscardPolicy());
    executor.shutdown();
    return executor;
  }

  private static final class Fetching extends DefaultJdbcCustomization {
    private final IntFunction<List<Runnable>> work;

    Fetching(IntFunction<List<Runnable>> work) {
      super(/* persistTimestampInUTC= */ false);
      this.work = work;
    }

    @Override
    public boolean supportsSingleStatementLockAndFetch() {
      return true;
    }

    @Override
    public List<Execution> lockAndFetchSingleStatement(
        JdbcTaskRepositoryContext context, Instant now, int limit, boolean orderByPriority) {
      return work.apply(limit).stream()
          .map(run -> new Execution(now, new TaskInstance<>(TASK, "run", run)))
          .toList();
    }
  }
}

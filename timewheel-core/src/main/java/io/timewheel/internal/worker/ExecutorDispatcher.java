package io.timewheel.internal.worker;

import io.timewheel.internal.stripe.DueCursor;
import io.timewheel.internal.stripe.Entry;
import io.timewheel.internal.stripe.Stripes;
import java.util.concurrent.Executor;

/** Has the driver thread pass each due task to the user's executor. The hand-off is the firing. */
public final class ExecutorDispatcher implements Dispatcher {
  private final Engine engine;
  private final Stripes stripes;
  private final DueCursor cursor;
  private final Driver driver;
  private final Executor executor;

  public ExecutorDispatcher(Engine engine, Executor executor) {
    this.engine = engine;
    this.stripes = engine.stripes();
    this.cursor = new DueCursor(stripes);
    this.driver = engine.driver();
    this.executor = executor;
  }

  @Override
  public void start() {
    driver.start(engine.config().daemon());
  }

  @Override
  public void onFiled(long deadlineNanos) {
    driver.wakeBy(deadlineNanos);
  }

  @Override
  public void onDue(long nowNanos) {
    driver.wakeBy(0);
  }

  /**
   * One reading of the clock serves for all, since when the executor starts a task cannot be known.
   * It also keeps tasks that add tasks from holding the driver here.
   */
  @Override
  public void serve(long nowNanos) {
    for (Entry entry = cursor.fireNext(nowNanos);
        entry != null;
        entry = cursor.fireNext(nowNanos)) {
      forward(entry);
    }
  }

  @Override
  public long nextServiceNanos() {
    return engine.wakeTimes().plan(engine.clock().nowNanos());
  }

  @Override
  public boolean stopIfIdle() {
    return stripes.isEmpty();
  }

  /** An executor that throws may have run the task itself, so the task is never offered twice. */
  private void forward(Entry entry) {
    try {
      executor.execute(entry.takeTask());
    } catch (Throwable failure) {
      Runner.reportFailure(entry, entry.deadlineNanos(), failure, engine.failures());
    }
    Thread.interrupted(); // One task's interrupt is not for the next.
  }
}

package io.timewheel.spring.internal.job;

import io.timewheel.spring.internal.bridge.NamedTask;
import java.util.function.Consumer;

/** What the wheel holds for a job. It asks the job for a run, and gives the timer its name. */
record JobTask(String name, Consumer<JobTask> onDue) implements NamedTask {
  @Override
  public void run() {
    onDue.accept(this);
  }
}

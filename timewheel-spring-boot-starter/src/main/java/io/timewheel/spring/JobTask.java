package io.timewheel.spring;

import java.util.function.Consumer;

/** What the wheel holds for a job. It asks the job for a run, and gives the timer its name. */
record JobTask(String jobName, Consumer<JobTask> onDue) implements Runnable {
  @Override
  public void run() {
    onDue.accept(this);
  }
}

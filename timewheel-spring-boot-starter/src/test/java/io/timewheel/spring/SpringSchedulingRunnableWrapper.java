package io.timewheel.spring;

/** Has the name and shape of the class in which Datadog's agent wraps a scheduler's tasks. */
class SpringSchedulingRunnableWrapper implements Runnable {
  /** The agent uses a subclass for the tasks that Spring makes. */
  static final class SchedulingAware extends SpringSchedulingRunnableWrapper {
    SchedulingAware(Runnable runnable) {
      super(runnable);
    }
  }

  private final Runnable runnable;
  int runs;

  SpringSchedulingRunnableWrapper(Runnable runnable) {
    this.runnable = runnable;
  }

  @Override
  public void run() {
    runs++;
    runnable.run();
  }
}

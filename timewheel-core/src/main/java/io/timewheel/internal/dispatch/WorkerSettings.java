package io.timewheel.internal.dispatch;

import static java.util.Objects.requireNonNull;

import io.timewheel.internal.engine.EngineThreads;
import java.util.concurrent.ThreadFactory;

/** What a dispatcher with threads of its own is built from. */
public record WorkerSettings(
    ThreadFactory threadFactory, int maxWorkers, BacklogWatch.Listener backlogListener) {
  /** Must be called on a {@linkplain EngineThreads#newCleanThread clean thread}. */
  Thread newThread(Runnable body) {
    return requireNonNull(threadFactory.newThread(body), "The thread factory gave no thread");
  }
}

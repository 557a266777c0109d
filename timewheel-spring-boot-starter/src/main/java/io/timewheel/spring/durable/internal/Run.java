package io.timewheel.spring.durable.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A claim that this instance holds, from the claim until its outcome is stored. */
final class Run {
  enum Interruption {
    TIMEOUT,
    SHUTDOWN
  }

  final Claim claim;
  private final long claimedAtNanos = System.nanoTime();
  private final AtomicBoolean taken = new AtomicBoolean();
  private volatile @Nullable Outcome outcome;
  private volatile boolean claimedAgain;
  private volatile Duration warnedAtAge = Duration.ZERO;

  @GuardedBy("this")
  private @Nullable Thread thread;

  @GuardedBy("this")
  private @Nullable Interruption interruption;

  Run(Claim claim) {
    this.claim = claim;
  }

  /** True for the one caller that may deliver it or give it back, and must then finish it. */
  boolean take() {
    return taken.compareAndSet(false, true);
  }

  /** Lets {@link #interrupt} reach the current thread. */
  synchronized void enterHandler() {
    thread = Thread.currentThread();
  }

  /** No interrupt comes after this. Returns why the handler got one, or null if it did not. */
  synchronized @Nullable Interruption leaveHandler() {
    thread = null;
    if (interruption != null) {
      Thread.interrupted();
    }
    return interruption;
  }

  /** Does nothing unless the handler is at work. */
  @SuppressWarnings("Interruption")
  synchronized void interrupt(Interruption reason) {
    if (thread != null) {
      interruption = reason;
      thread.interrupt();
    }
  }

  void finish(Outcome outcome) {
    this.outcome = outcome;
  }

  /** Null until the handler has returned or thrown. */
  @Nullable Outcome outcome() {
    return outcome != null && claimedAgain ? new Outcome.GivenBack() : outcome;
  }

  /**
   * Notes that this instance is claiming the same timer anew, as it stores this outcome or after
   * being taken for dead. That claim may be for a later schedule, so if this outcome ever meets it,
   * it only gives it back.
   */
  void claimedAgain() {
    claimedAgain = true;
  }

  Duration age() {
    return Duration.ofNanos(System.nanoTime() - claimedAtNanos);
  }

  /** True once when the run outlasts a limit, and again each time that its age doubles. */
  boolean needsWarning(Duration limit) {
    Duration age = age();
    if (outcome != null
        || age.compareTo(limit) < 0
        || age.compareTo(warnedAtAge.multipliedBy(2)) < 0) {
      return false;
    }
    warnedAtAge = age;
    return true;
  }
}

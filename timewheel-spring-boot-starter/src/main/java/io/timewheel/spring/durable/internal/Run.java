package io.timewheel.spring.durable.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A claim that this instance holds, from the claim until its outcome is stored. */
final class Run {
  enum Interruption {
    TIMEOUT,
    SHUTDOWN,
    /** The instance cannot write heartbeats, and another is about to take over. */
    SILENCE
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

  /** Returns whether it was given back. */
  boolean giveBackUnlessStarted() {
    boolean unstarted = take();
    if (unstarted) {
      finish(new Outcome.GivenBack());
    }
    return unstarted;
  }

  /** Lets {@link #interrupt} reach the current thread. Returns false if that has come already. */
  synchronized boolean enterHandler() {
    if (interruption == null) {
      thread = Thread.currentThread();
    }
    return interruption == null;
  }

  /** No interrupt comes after this. Returns why the handler got one, or null if it did not. */
  synchronized @Nullable Interruption leaveHandler() {
    thread = null;
    if (interruption != null) {
      Thread.interrupted();
    }
    return interruption;
  }

  /**
   * Interrupts the handler, or keeps it from being called. Does nothing once it has ended, nor for
   * a silence if it has been interrupted already.
   */
  @SuppressWarnings("Interruption")
  synchronized void interrupt(Interruption reason) {
    if (reason == Interruption.SILENCE && interruption != null) {
      return;
    }
    interruption = reason;
    if (thread != null) {
      thread.interrupt();
    }
  }

  synchronized boolean isSilenced() {
    return interruption == Interruption.SILENCE;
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

package io.timewheel.spring.durable.internal.delivery;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.timewheel.spring.durable.internal.model.Claim;
import io.timewheel.spring.durable.internal.model.Ending;
import io.timewheel.spring.durable.internal.model.NameState;
import io.timewheel.spring.durable.internal.model.Outcome;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A claim that this instance holds, from the claim until its ending is stored. */
public final class Run {
  enum Interruption {
    TIMEOUT,
    SHUTDOWN,
    /** The instance cannot write heartbeats, and another is about to take over. */
    SILENCE
  }

  final Claim claim;

  /** A later claim on the same timer, to be given back when this run is over. */
  volatile @Nullable Run laterClaim;

  private final NameState name;
  private final long claimedAtNanos = System.nanoTime();
  private final AtomicBoolean taken = new AtomicBoolean();
  private volatile @Nullable Ending ending;

  private volatile Duration warnedAtAge = Duration.ZERO;

  @GuardedBy("this")
  private @Nullable Thread thread;

  @GuardedBy("this")
  private @Nullable Interruption interruption;

  /** Takes the state of the timer's name at the time of the claim. */
  public Run(Claim claim, NameState name) {
    this.claim = claim;
    this.name = name;
  }

  /** The timer that is claimed. */
  public TimerId timer() {
    return claim.id();
  }

  /** Null until the handler has returned or thrown. */
  public @Nullable Ending ending() {
    return ending;
  }

  /** True for the one caller that may deliver it or give it back, and must then finish it. */
  boolean take() {
    return taken.compareAndSet(false, true);
  }

  /** Returns whether this call gave it back. */
  boolean giveBackUnlessStarted() {
    boolean unstarted = take();
    if (unstarted) {
      finish(unstarted());
    }
    return unstarted;
  }

  boolean isGivenBack() {
    Ending known = ending;
    return known != null && known.outcome() instanceof Outcome.Unstarted;
  }

  Ending unstarted() {
    return Ending.of(claim.holder(), new Outcome.Unstarted(claim.state().dueAt()));
  }

  /** Whether it is a run of a series that came due during a pause, or with no instance alive. */
  boolean wasMissed(Instant now) {
    return claim.state().isUntouchedRunOfSeries() && name.missed(claim.state().dueAt(), now);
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

  synchronized @Nullable Interruption interruption() {
    return interruption;
  }

  void finish(Ending ending) {
    this.ending = ending;
  }

  Duration age() {
    return Duration.ofNanos(System.nanoTime() - claimedAtNanos);
  }

  /** True once when the run outlasts a limit, and again each time that its age doubles. */
  boolean needsWarning(Duration limit) {
    Duration age = age();
    if (ending != null
        || age.compareTo(limit) < 0
        || age.compareTo(warnedAtAge.multipliedBy(2)) < 0) {
      return false;
    }
    warnedAtAge = age;
    return true;
  }
}

package io.timewheel.spring.durable.internal.model;

import java.time.Instant;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The tables, as one connection sees them. Nothing here reads a clock: every time is an argument.
 */
public interface Rows {
  /** Work with no result, in the form that the stores take. */
  static Function<Rows, Boolean> change(Consumer<Rows> work) {
    return rows -> {
      work.accept(rows);
      return true;
    };
  }

  /** The timers, for callers. */
  TimerRows timers();

  /** The timers, for instances that run them. */
  ClaimRows claims();

  /** One row for each instance that holds timers. */
  HeartbeatRows heartbeats();

  /** One row for each name that has something to say to the cluster. */
  NameRows names();

  /** The history. */
  RunRows runs();

  /** Proof of a commit, for when a timer's own row cannot give it. */
  ReceiptRows receipts();

  /** The timers and the history, for monitoring. */
  FigureRows figures();

  /** The time by the database's own clock. */
  Instant databaseTime();
}

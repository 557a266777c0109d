package io.timewheel;

import org.jspecify.annotations.Nullable;

/**
 * A timer of an {@link Engine}. It stays in one stripe for life, and that stripe's lock guards its
 * fields. Whoever takes it out of the stripe's wheel, by firing or by cancelling it, has won.
 */
abstract class Entry extends Node {
  final Stripe stripe;

  /** Null once the timer is over, so that a kept handle retains nothing. */
  @Nullable Object task;

  Entry(Stripe stripe, Object task, long deadline) {
    this.stripe = stripe;
    this.task = task;
    this.deadline = deadline;
  }

  /** Called under the lock as the timer fires or is given back. Returns what runs the task. */
  abstract Runnable take();

  /** Called after {@link #take} when the task will not be run, because of a shutdown. */
  void abandoned() {}

  /** Called after {@link #take} when handing the task on, or something around it, has failed. */
  void refused(Throwable cause, long firedDeadline) {}

  boolean isPeriodic() {
    return false;
  }

  String name() {
    Object named = task;
    return named == null ? "(finished)" : stripe.engine.hooks.nameOf(named);
  }
}

package io.timewheel.spring.internal.bridge;

/** A task that says what reports should call it. */
public interface NamedTask extends Runnable {
  String name();
}

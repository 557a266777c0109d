package io.timewheel.spring.durable;

/**
 * The application event for a timer that has been parked. The instance that parked it publishes it
 * after the commit, on a thread of its own. It is not stored, so a crash can lose it.
 */
public record TimerParkedEvent(DurableTimer timer) {}

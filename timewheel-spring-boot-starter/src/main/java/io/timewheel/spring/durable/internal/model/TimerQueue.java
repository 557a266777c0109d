package io.timewheel.spring.durable.internal.model;

/** The timers of one name that wait in one status. A claim takes from the front of one queue. */
public record TimerQueue(String name, Status status) {}

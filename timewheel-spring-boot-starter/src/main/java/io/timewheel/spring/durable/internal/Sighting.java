package io.timewheel.spring.durable.internal;

import org.jspecify.annotations.Nullable;

/**
 * Something that an instance has in the store, with that instance's heartbeat. Two equal sightings
 * mean that it has given no sign of life between them.
 *
 * @param beats its number of heartbeats, or 0 if none is stored
 * @param claimed a timer that it holds, or null for the stored heartbeat itself
 */
public record Sighting(String instance, long beats, @Nullable TimerId claimed) {}

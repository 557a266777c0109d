package io.timewheel.spring.durable.internal.model;

import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the cluster knows about each name. */
public interface NameRows {
  /** Every name that has a row. */
  Map<String, NameState> all();

  /** The names that are paused, or that may have missed runs. */
  Map<String, NameState> withInterruptions();

  /** One name. */
  NameState of(String name);

  /** Stops the claims of a name. */
  void pause(String name);

  /** Ends a pause, if there is one, and notes that runs before now were missed. */
  void resume(String name, Instant now);

  /**
   * Notes that an instance begins to handle a name.
   *
   * @param unlessSeenSince runs before now were missed, unless another instance has been seen since
   *     this time. Null if the name does not care
   */
  void arrive(String name, Instant now, @Nullable Instant unlessSeenSince);

  /** Notes that an instance still handles some names. It passes over locked rows. */
  void confirm(Collection<String> names, Instant now);
}

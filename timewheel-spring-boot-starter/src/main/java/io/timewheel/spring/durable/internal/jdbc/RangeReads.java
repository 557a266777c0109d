package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.Status;
import io.timewheel.spring.durable.internal.TimerStore;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** The reads that cover many timers. Each is described on {@link TimerStore}. */
interface RangeReads {
  List<DurableTimer> list(
      String name, List<Status> statuses, @Nullable DurableTimer after, int limit);

  List<String> parked(String name, int limit);

  SortedMap<String, DurableTimers.Counts> counts(Instant now, Set<String> handled);
}

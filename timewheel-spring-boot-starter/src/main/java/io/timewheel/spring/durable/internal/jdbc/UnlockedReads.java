package io.timewheel.spring.durable.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers.Counts;
import io.timewheel.spring.durable.internal.Status;
import io.timewheel.spring.durable.internal.TimerId;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads for a transaction that would lock what it reads, and the gaps between: a {@code
 * SERIALIZABLE} one on MySQL or MariaDB. No timer of any name could be claimed until it ended.
 *
 * <p>So another connection reads the committed timers, and the transaction's own changes are laid
 * over those. That connection finds them by reading uncommitted rows, but only rows that the
 * transaction has locked, which nobody else can have changed.
 */
final class UnlockedReads implements RangeReads {
  /** As these databases order keys. */
  private static final Comparator<String> BY_BYTES =
      Comparator.comparing(key -> key.getBytes(UTF_8), Arrays::compareUnsigned);

  private static final Comparator<DurableTimer> BY_TIME_AND_KEY =
      Comparator.comparing(DurableTimer::dueAt).thenComparing(DurableTimer::key, BY_BYTES);

  /** Lends a connection that is in no transaction. */
  interface Lender {
    <T> T lend(Function<OwnConnection, T> work);
  }

  private final Lender lender;
  private final Set<TimerId> written;

  UnlockedReads(Lender lender, Set<TimerId> written) {
    this.lender = lender;
    this.written = written;
  }

  @Override
  public List<DurableTimer> list(
      String name, List<Status> statuses, @Nullable DurableTimer after, int limit) {
    return lender.lend(
        other -> {
          Stream<DurableTimer> committed =
              new SqlReads(other.sql())
                  .list(name, statuses, after, withSpares(limit)).stream()
                      .filter(timer -> !written.contains(new TimerId(name, timer.key())));
          Stream<DurableTimer> own =
              own(other, name, statuses)
                  .filter(timer -> after == null || BY_TIME_AND_KEY.compare(timer, after) > 0);
          return Stream.concat(committed, own).sorted(BY_TIME_AND_KEY).limit(limit).toList();
        });
  }

  @Override
  public List<String> parked(String name, int limit) {
    return lender.lend(
        other -> {
          Stream<String> committed =
              new SqlReads(other.sql())
                  .parked(name, withSpares(limit)).stream()
                      .filter(key -> !written.contains(new TimerId(name, key)));
          Stream<String> own = own(other, name, List.of(Status.PARKED)).map(DurableTimer::key);
          return Stream.concat(committed, own).sorted(BY_BYTES).limit(limit).toList();
        });
  }

  @Override
  public SortedMap<String, Counts> counts(Instant now, Set<String> handled) {
    return lender.lend(
        other -> {
          SqlReads reads = new SqlReads(other.sql());
          SortedMap<String, Counts> counts = reads.counts(now, handled);
          for (Keys keys : Keys.of(written)) {
            add(counts, reads.countsOf(keys, now, handled), -1);
            add(counts, other.readingUncommitted(() -> reads.countsOf(keys, now, handled)), 1);
          }
          counts.values().removeIf(new Counts(0, 0, 0)::equals);
          return counts;
        });
  }

  /** Enough to fill a page once the written timers have been left out. */
  private int withSpares(int limit) {
    return (int) Math.min(Integer.MAX_VALUE, (long) limit + written.size());
  }

  private Stream<DurableTimer> own(OwnConnection other, String name, List<Status> statuses) {
    SqlReads reads = new SqlReads(other.sql());
    return Keys.of(written).stream()
        .filter(keys -> keys.name().equals(name))
        .flatMap(keys -> other.readingUncommitted(() -> reads.timersOf(keys, statuses)).stream());
  }

  private static void add(Map<String, Counts> totals, Map<String, Counts> more, int sign) {
    more.forEach(
        (name, counts) -> {
          Counts total = totals.getOrDefault(name, new Counts(0, 0, 0));
          totals.put(
              name,
              new Counts(
                  total.pending() + sign * counts.pending(),
                  total.overdue() + sign * counts.overdue(),
                  total.parked() + sign * counts.parked()));
        });
  }
}

package io.timewheel.spring.actuate;

import io.timewheel.spring.durable.internal.observe.DurableProblem;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Picks the durable jobs or names that a reply lists, by the rules of {@link JobListing}, and
 * counts them all.
 */
final class DurableListing<T> {
  private final List<Entry<T>> found;

  /** A job or a name, with what decides its place. */
  record Entry<T>(String name, @Nullable DurableProblem problem, boolean paused, T figures) {}

  /** Takes those whose name contains the text, in any case. */
  DurableListing(Stream<Entry<T>> entries, String text) {
    String wanted = text.toLowerCase(Locale.ROOT);
    found =
        entries.filter(entry -> entry.name().toLowerCase(Locale.ROOT).contains(wanted)).toList();
  }

  /** Those with a problem, the gravest first, and then the rest. Each part is in order of name. */
  <R> List<R> listed(Function<T, R> report) {
    Comparator<Entry<T>> gravest =
        Comparator.comparing(
            Entry::problem, Comparator.nullsLast(Comparator.<DurableProblem>naturalOrder()));
    return found.stream()
        .sorted(gravest.thenComparing(entry -> !entry.paused()).thenComparing(Entry::name))
        .limit(JobListing.MAX_LISTED)
        .sorted(gravest.thenComparing(Entry::name))
        .map(entry -> report.apply(entry.figures()))
        .toList();
  }

  DurableReport.ProblemCounts counts() {
    return new DurableReport.ProblemCounts(
        found.size(),
        with(DurableProblem.STUCK),
        with(DurableProblem.FAILING),
        with(DurableProblem.OVERDUE),
        with(DurableProblem.UNDECLARED),
        found.stream().filter(Entry::paused).count());
  }

  private long with(DurableProblem problem) {
    return found.stream().filter(entry -> entry.problem() == problem).count();
  }
}

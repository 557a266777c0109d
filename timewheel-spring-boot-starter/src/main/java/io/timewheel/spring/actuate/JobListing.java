package io.timewheel.spring.actuate;

import io.timewheel.spring.Job;
import io.timewheel.spring.JobStatus;
import io.timewheel.spring.actuate.JobReport.Problem;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Picks the jobs that a reply lists, and counts them all. When there are too many to list, those
 * with a problem go first, then those that are paused, and then the others by name.
 */
final class JobListing {
  static final int MAX_LISTED = 100;

  /** The jobs of one rank: how many there are, and the first few. */
  private static final class Rank {
    final List<JobReport> first = new ArrayList<>();
    int count;
  }

  private final Map<Problem, Rank> troubled = new TreeMap<>();
  private final Rank paused = new Rank();
  private final Rank others = new Rank();
  private int total;
  private int allPaused;

  /** Takes the jobs whose name contains the text, in any case. */
  JobListing(List<Job> jobsByName, String text, Instant now) {
    String wanted = text.toLowerCase(Locale.ROOT);
    for (Job job : jobsByName) {
      if (wanted.isEmpty() || job.name().toLowerCase(Locale.ROOT).contains(wanted)) {
        add(job.name(), job.status(), now);
      }
    }
  }

  /** Those with a problem, the gravest first, and then the rest. Each part is in order of name. */
  List<JobReport> jobs() {
    return Stream.concat(troubled.values().stream(), Stream.of(paused, others))
        .flatMap(rank -> rank.first.stream())
        .limit(MAX_LISTED)
        .sorted(
            Comparator.comparing(
                    JobReport::problem, Comparator.nullsLast(Comparator.<Problem>naturalOrder()))
                .thenComparing(JobReport::name))
        .toList();
  }

  SchedulerReport.JobCounts counts() {
    return new SchedulerReport.JobCounts(
        total,
        with(Problem.STUCK).count,
        with(Problem.FAILING).count,
        with(Problem.OVERDUE).count,
        allPaused);
  }

  private void add(String name, JobStatus status, Instant now) {
    Problem problem = Problem.of(status, now);
    Rank untroubled = status.paused() ? paused : others;
    Rank rank = problem == null ? untroubled : with(problem);
    total++;
    allPaused += status.paused() ? 1 : 0;
    if (++rank.count <= MAX_LISTED) {
      rank.first.add(JobReport.of(name, status, now));
    }
  }

  private Rank with(Problem problem) {
    return troubled.computeIfAbsent(problem, unused -> new Rank());
  }
}

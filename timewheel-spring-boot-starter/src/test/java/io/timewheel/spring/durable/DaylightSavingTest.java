package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A cron with a fixed hour runs once on a day when the clocks change. One for every hour keeps its
 * pace.
 */
class DaylightSavingTest extends OnManualTime {
  private List<String> runs(String cron, String zone, String from, String until) {
    time.advance(Duration.between(time.clock().instant(), Instant.parse(from)));
    job.calls.clear();
    timers.scheduleRecurring("job", "key", cron, ZoneId.of(zone));
    time.advance(Duration.between(Instant.parse(from), Instant.parse(until)));
    timers.cancel("job", "key");
    return job.calls.stream().map(call -> call.at().toString()).toList();
  }

  @OnEveryDatabase
  void aFixedHourRunsAtTheEndOfAGapAndInTheFirstOfTwoHours(TestDatabase database) {
    open(database);
    assertThat(runs("0 30 2 * * *", "Europe/Paris", "2027-03-27T00:00:00Z", "2027-03-30T00:00:00Z"))
        .containsExactly("2027-03-27T01:30:00Z", "2027-03-28T01:00:00Z", "2027-03-29T00:30:00Z");
    assertThat(runs("0 30 2 * * *", "Europe/Paris", "2027-10-30T00:00:00Z", "2027-11-02T00:00:00Z"))
        .containsExactly("2027-10-30T00:30:00Z", "2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z");
  }

  @Test
  void oneForEveryHourKeepsItsPace() {
    open(TestDatabase.H2);
    assertThat(runs("0 30 * * * *", "Europe/Paris", "2027-03-28T00:00:00Z", "2027-03-28T03:00:00Z"))
        .containsExactly("2027-03-28T00:30:00Z", "2027-03-28T01:30:00Z", "2027-03-28T02:30:00Z");
    assertThat(
            runs("0 */20 * * * *", "Europe/Paris", "2027-10-30T22:00:00Z", "2027-10-31T04:00:00Z"))
        .hasSize(18)
        .doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @CsvSource({
    "@daily, Africa/Cairo", "@daily, America/Santiago", "0 30 23 * * *, America/Santiago",
    "0 15 2 * * *, Australia/Lord_Howe", "0 45 1 * * *, Australia/Lord_Howe",
        "0 0 1 * * *, America/New_York"
  })
  void aDailyJobRunsOnEachDayOfAYear(String cron, String zone) {
    open(TestDatabase.H2, "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID());
    assertThat(runs(cron, zone, "2027-03-02T12:00:00Z", "2028-03-01T12:00:00Z"))
        .map(at -> LocalDate.ofInstant(Instant.parse(at), ZoneId.of(zone)))
        .hasSize(365)
        .doesNotHaveDuplicates();
  }
}

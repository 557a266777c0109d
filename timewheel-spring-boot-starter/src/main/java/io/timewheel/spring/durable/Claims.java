package io.timewheel.spring.durable;

import static io.timewheel.spring.durable.TimerTable.BY_ID;
import static io.timewheel.spring.durable.TimerTable.DELETE;
import static io.timewheel.spring.durable.TimerTable.UPDATE;

import com.github.kagkarlsson.scheduler.task.Execution;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What an instance does to a claimed row. Each statement holds only for the claim's version. */
final class Claims {
  private static final String BY_CLAIM = BY_ID + " and version = ?";
  private static final String RELEASE =
      UPDATE + "picked = false, picked_by = null, last_heartbeat = null, version = version + 1";

  private final Sql sql;

  /** Passes over a row that a caller's open transaction has moved or cancelled. */
  private final String byUnlockedClaim;

  Claims(Sql sql, Database database) {
    this.sql = sql;
    this.byUnlockedClaim =
        " where (task_name, task_instance) in (select task_name, task_instance from "
            + TimerTable.NAME
            + BY_CLAIM
            + database.skipLocked
            + ")";
  }

  /** Shows that the claim is alive. Returns false if it is lost, or its row is locked. */
  boolean beat(Execution claim) {
    return sql.changes(
        UPDATE + "last_heartbeat = ?" + byUnlockedClaim + " and version = ?",
        Instant.now(),
        claim.getId(),
        claim.version,
        claim.version);
  }

  /** Notes when a silent claim was first seen with the database in reach and its row unlocked. */
  void suspect(Execution claim) {
    sql.update(
        UPDATE + "last_success = ?" + byUnlockedClaim, Instant.now(), claim.getId(), claim.version);
  }

  /** Takes a claim over unless it has beaten again. Returns the new claim, or null. */
  @Nullable Execution seize(Execution claim) {
    boolean seized =
        sql.changes(
            UPDATE
                + "version = version + 1"
                + byUnlockedClaim
                + " and version = ? and last_heartbeat = ?",
            claim.getId(),
            claim.version,
            claim.version,
            claim.lastHeartbeat);
    return seized ? claim.updateToPicked(claim.pickedBy, claim.lastHeartbeat) : null;
  }

  /**
   * Ends a run for good, unless the timer was moved meanwhile.
   *
   * @return whether it was moved, and so waits again
   */
  boolean finish(Execution claim) {
    for (int race = 0; race < TimerTable.MAX_RACES; race++) {
      if (sql.changes(DELETE + BY_CLAIM + " and state <> 'moved'", claim.getId(), claim.version)) {
        return false;
      }
      if (sql.changes(
          RELEASE + ", state = 'armed'" + BY_CLAIM + " and state = 'moved'",
          claim.getId(),
          claim.version)) {
        return true;
      }
    }
    return false; // Another instance took the claim for dead.
  }

  /**
   * Gives up a claim until a later attempt, or parks the timer if that is at the end of time.
   *
   * @return false, having done nothing, if the timer was moved or cancelled meanwhile
   */
  boolean release(Execution claim, Instant next, int failures, Instant troubleSince) {
    return sql.changes(
        RELEASE
            + ", execution_time = ?, consecutive_failures = ?, last_failure = ?, state = ?"
            + BY_CLAIM
            + " and state = 'armed'",
        next,
        failures,
        troubleSince,
        next.equals(TimerTable.END_OF_TIME) ? "parked" : "armed",
        claim.getId(),
        claim.version);
  }
}

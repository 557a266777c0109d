// What differs between kinds of job. A kind has:
//
// - `id`, which tells its jobs from those of the same name in another kind;
// - `scope`, which says whose its jobs are;
// - `hasHistory`, true if a job opens to its recent runs;
// - `pausedNote`, which says how far a pause reaches;
// - `notes(job, now)`, what else there is to say about the job's state;
// - `offers(job)`, the job's buttons, as ui-buttons.js describes them.

import {nextAttempt, simpleName} from "./ui-problems.js";

/** The jobs that one scheduler of this instance keeps in memory. */
export function inMemory(scheduler) {
  const offer = offerTo(scheduler);
  const resume = job => offer("Resume", "resume", job, `Resumed ${job.name} on this instance.`);
  const pause = job => ({
    ...offer("Pause", "pause", job,
        `Paused ${job.name} on this instance only, until it is resumed or the instance restarts.`),
    absent: job.state === "ENDED",
  });
  return {
    id: `scheduler ${scheduler}`,
    scope: "This instance",
    hasHistory: false,
    pausedNote: "on this instance, until it restarts",
    notes: job => [
      job.scheduleError && `stopped by ${simpleName(job.scheduleError)}`,
      job.state === "WAITING" && "waits for a worker",
    ],
    offers: job => [
      job.paused || job.scheduleError ? resume(job) : pause(job),
      offer("Run now", "run", job, `Asked for a run of ${job.name} on this instance.`),
    ],
  };
}

/** The jobs that are stored in the database, and run once for all instances. */
export const DURABLE = {
  id: "durable",
  scope: "Cluster",
  hasHistory: true,
  pausedNote: "on all instances",
  notes: (job, now) => job.problem === "UNDECLARED" ? ["no live instance has its method"] : [
    job.error && (job.state === "RUNNING" ? `retry after ${simpleName(job.error)}` : simpleName(job.error)),
    job.error && job.state === "SCHEDULED"
        && (job.failedAttempts > 0 ? "" : "attempts used up, ") + nextAttempt(job.nextRun, now),
    job.state === "PARKED" && "parked until it is run",
    job.state === "WAITING" && "waits for an instance",
  ],
  offers(job) {
    const offer = offerTo("@DurableScheduled");
    const undeclared = job.problem === "UNDECLARED";
    return [
      job.paused
          ? offer("Resume", "resume", job, `Resumed ${job.name} on all instances.`)
          : {...offer("Pause", "pause", job, `Paused ${job.name} on all instances, until it is resumed.`), absent: undeclared},
      undeclared
          ? offer("Remove", "remove", job, `Removed ${job.name}.`)
          : offer("Run now", "run", job, `Asked for a run of ${job.name} on one of the instances.`),
    ];
  },
};

function offerTo(scheduler) {
  return (label, action, {name}, text) => ({label, request: {action, job: name, scheduler}, done: () => text});
}

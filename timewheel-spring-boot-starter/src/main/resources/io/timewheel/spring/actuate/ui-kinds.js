// What differs between kinds of job. A kind has:
//
// - `id`, which tells its jobs from those of the same name in another kind;
// - `pausedNote`, which says how far a pause reaches;
// - `offers(job)`, the job's buttons, as ui-buttons.js describes them.

/** The jobs that one scheduler of this instance keeps in memory. */
export function inMemory(scheduler) {
  const offer = (label, action, {name}, text) => ({label, request: {action, job: name, scheduler}, done: () => text});
  const resume = job => offer("Resume", "resume", job, `Resumed ${job.name} on this instance.`);
  const pause = job => ({
    ...offer("Pause", "pause", job,
        `Paused ${job.name} on this instance only, until it is resumed or the instance restarts.`),
    absent: job.state === "ENDED",
  });
  return {
    id: `scheduler ${scheduler}`,
    pausedNote: "on this instance, until it restarts",
    offers: job => [
      job.paused || job.scheduleError ? resume(job) : pause(job),
      offer("Run now", "run", job, `Asked for a run of ${job.name} on this instance.`),
    ],
  };
}

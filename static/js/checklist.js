// Training starts a few seconds after a save, often just after the checklist has opened.
import { reloadPage, watchJobs } from "./jobs.js";

let known;
watchJobs((jobs) => {
  known ??= new Set(jobs.map(({ id }) => id));
  if (jobs.some((job) => !job.routine && !known.has(job.id))) reloadPage();
});

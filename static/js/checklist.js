// Training starts a few seconds after a save, often just after the checklist has opened.
import { pageData } from "./dom.js";
import { reloadPage, watchJobs } from "./jobs.js";

const newest = pageData("newest-job");
watchJobs((jobs) => jobs.some((job) => !job.routine && job.id > newest) && reloadPage());

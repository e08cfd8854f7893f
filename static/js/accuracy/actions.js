// Buttons that call the API and then show the page afresh: data-post or data-delete, after data-ask if it is there.
import { api } from "../api.js";
import { ask } from "../notices.js";

/** Starts a job, and goes to the page that follows it. */
export async function start(path, body, page = location.pathname) {
  await api.post(path, body);
  location.assign(page);
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-post], [data-delete]");
  if (!button) return;
  const { post, delete: path, ask: question } = button.dataset;
  if (question && !(await ask(question, { action: path ? "Delete" : button.textContent.trim(), danger: Boolean(path) }))) return;
  await (post ? api.post(post) : api.delete(path));
  location.reload();
});

document.addEventListener("job-over", ({ target }) => target.closest(".card").querySelector("[data-post]")?.remove());

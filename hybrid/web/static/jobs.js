// Starting long work, and following it. The server keeps the jobs, so a reload loses nothing.

import { Refusal, complain, explain, get, post } from "./outbox.js";

const PAUSE = 400;
const panel = document.getElementById("job");
const [progress, cancel] = [".progress", ".cancel"].map((part) => panel.querySelector(part));
const whole = "whole" in panel.dataset;
const awaited = document.body.dataset.awaits.split(" ");
const pause = () => new Promise((resume) => setTimeout(resume, PAUSE));
const pending = new Set();
let followed = null;
let leaving = false; // A reload would then cancel the link that was followed.

// Work that must reach the server before any job starts.
export function beforeJobs(work) {
  pending.add(work);
}

// Asks for a job, once however often the button is pressed, and goes to its page.
export async function start(button, action, body) {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = "true";
  try {
    await Promise.all([...pending].map((work) => work()));
    const { address } = await post(action, await body());
    if (address === location.pathname) location.reload();
    else location.assign(address);
  } catch (error) {
    complain(explain(error));
    button.ariaBusy = "false";
  }
}

function conclude(job) {
  if (whole) {
    if (job.state !== "done") panel.querySelector(".afterwards").hidden = false;
    else if (job.kind === "open") location.reload();
    else location.replace(job.result);
    return;
  }
  panel.hidden = job.state === "done" && job.kind === "weigh";
  document.dispatchEvent(new CustomEvent("job", { detail: job }));
  const busy = leaving || document.activeElement.matches("textarea") || document.querySelector(".edited, #drop:not([hidden])");
  if (awaited.includes(job.kind) && !busy && (job.state === "done" || job.kind === "audit")) location.reload();
}

// Shows a job until it is over, and then any that comes after it.
export async function follow(number) {
  if (followed) return;
  for (followed = number; followed; await pause()) {
    panel.hidden = false;
    try {
      const job = await get(`jobs/${followed}`);
      progress.innerHTML = job.html;
      // Or the bar's motion would start again at each reply.
      for (const motion of progress.getAnimations({ subtree: true })) motion.startTime = 0;
      cancel.hidden = job.over;
      if (!job.over) continue;
      conclude(job);
      // A failure stays in view, as does the way to a saved model.
      followed = whole || job.state === "failed" || job.kind === "save" ? null : job.next;
    } catch (error) {
      if (error instanceof Refusal) return whole ? location.replace("/") : location.reload();
      progress.textContent = "The server does not answer. If it has stopped, its terminal says why.";
      cancel.hidden = true;
    }
    if (!followed) return;
  }
}

cancel.addEventListener("click", () => post(`jobs/${followed}/cancel`).catch(() => {}));
document.addEventListener("click", ({ target }) => {
  const { post: action, body = "{}" } = target.dataset;
  if (action) start(target, action, () => JSON.parse(body));
});
window.addEventListener("beforeunload", () => (leaving = true));
// A page that comes back whole would show the models and jobs of an earlier time.
window.addEventListener("pageshow", (event) => event.persisted && location.reload());
if (panel.dataset.job) follow(Number(panel.dataset.job));

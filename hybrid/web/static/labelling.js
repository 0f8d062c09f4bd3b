// Labelling images, one key each. A label waits in the browser until the server has it on disk.

import { beforeJobs } from "./jobs.js";
import { complain, explain, inTurn, keep, send, unsent } from "./outbox.js";

const RETRY = 1500;
const element = (id) => document.getElementById(id);
const frames = [...element("film").querySelectorAll("button")];
const label = (frame) => frame.lastElementChild;
const { back } = element("labelling").dataset;
const waiting = new Map(unsent().filter((entry) => entry.key).map((entry) => [entry.key, entry]));
let safe = true;
let retry;
let at;

const store = inTurn(async () => {
  try {
    for (const [key, entry] of waiting) {
      if (frames.some((frame) => frame.dataset.image === key)) await send(entry);
      if (waiting.get(key) === entry) waiting.delete(key);
    }
    complain("");
  } catch (error) {
    complain(`${explain(error)} ${safe ? "Your labels are kept in this browser." : ""}`);
    clearTimeout(retry);
    retry = setTimeout(store, RETRY);
  }
  count();
});

function count() {
  const done = frames.filter((frame) => label(frame).textContent).length;
  element("labelled").textContent = `${done} of ${frames.length} labelled${waiting.size ? "…" : ""}`;
}

function go(place) {
  at = Math.max(Math.min(place, frames.length), 0);
  const frame = frames[at];
  frames.forEach((other) => (other.ariaCurrent = other === frame ? "true" : null));
  element("asking").hidden = !frame;
  element("finished").hidden = Boolean(frame);
  count();
  if (!frame) return;
  // A new element, as the old would show the last image until this one has come.
  const picture = Object.assign(new Image(), { id: "asked", src: frame.dataset.large, alt: frame.title });
  element("asked").replaceWith(picture);
  if (frames[at + 1]) new Image().src = frames[at + 1].dataset.large;
  for (const button of document.querySelectorAll("[data-label]")) {
    button.ariaPressed = Boolean(button.dataset.label) && button.dataset.label === label(frame).textContent;
  }
}

async function give(name) {
  if (!frames[at]) return;
  const entry = { key: frames[at].dataset.image, label: name || null };
  label(frames[at]).textContent = name;
  waiting.set(entry.key, entry);
  safe = keep(entry);
  if (!back) go(at + 1);
  await store();
  if (back && !waiting.size) location.replace(back);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.label !== undefined) give(button.dataset.label);
  else if (frames.includes(button)) go(frames.indexOf(button));
});
element("other")?.addEventListener("change", ({ target }) => {
  give(target.value);
  target.value = "";
  target.blur();
});
document.addEventListener("keydown", ({ key, altKey, target }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step && !back && !altKey && !target.matches("select")) go(at + step);
});
window.addEventListener("beforeunload", (event) => waiting.size && !safe && event.preventDefault());
beforeJobs(async () => {
  await store();
  if (waiting.size) throw new Error("unsent");
});

for (const frame of frames) {
  const kept = waiting.get(frame.dataset.image);
  if (kept) label(frame).textContent = kept.label ?? "";
}
const first = frames.findIndex((frame) => !label(frame).textContent);
go(back ? 0 : first < 0 ? frames.length : first);
store();

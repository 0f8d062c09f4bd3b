// What every page has: keys, filters, tests, jobs, and the recovery of what was not sent.

import "./drop.js";
import "./jobs.js";
import { explain, post, recovered } from "./outbox.js";

function neighbour(card, key) {
  const cards = [...card.closest(".cards").querySelectorAll("a.card")];
  const across = cards.filter((other) => other.offsetTop === cards[0].offsetTop).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[key];
  return cards[cards.indexOf(card) + step];
}

function target(event) {
  const keyed = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (event.ctrlKey || event.metaKey) return event.key === "s" && keyed("save");
  if (event.altKey || event.target.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=file])")) return null;
  if (!event.key.startsWith("Arrow")) return keyed(event.key.toLowerCase());
  if (event.target.matches("a.card")) return neighbour(event.target, event.key);
  return event.key === "ArrowRight" && event.target === document.body && keyed("first");
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented) return;
  if (event.key === "Escape") return event.target.blur();
  const found = target(event);
  if (!found) return;
  event.preventDefault();
  if (event.repeat && found.matches("button")) return;
  if (found.matches("a:not(.card), button, summary, [type=checkbox]")) found.click();
  else found.focus();
});

for (const select of document.querySelectorAll("form[action] select")) {
  // Arrow keys pass through the options, so a choice by keyboard waits for Enter.
  let passing = false;
  select.addEventListener("keydown", (event) => {
    passing = event.key !== "Enter";
    if (!passing) setTimeout(() => select.form.requestSubmit());
  });
  select.addEventListener("keyup", () => (passing = false));
  select.addEventListener("change", () => passing || select.form.requestSubmit());
}

// Back restores what was chosen last, and not what the page shows.
window.addEventListener("pageshow", () => {
  const reset = () => document.querySelectorAll("form[action]").forEach((form) => form.reset());
  reset();
  setTimeout(reset);
});

for (const tests of document.querySelectorAll(".tests")) {
  let asked = 0;
  tests.addEventListener("toggle", async () => {
    const [turn, results] = [++asked, tests.lastElementChild];
    if (!tests.open) return;
    results.textContent = "Altering the image…";
    const subject = { image: Number(document.getElementById("subject").dataset.image), name: tests.dataset.name };
    const reply = await post("test", subject).catch((error) => ({ text: explain(error) }));
    if (turn !== asked) return;
    if (reply.text) results.textContent = reply.text;
    else results.innerHTML = reply.html;
  });
}

// Pages that edit take up what was recovered by themselves.
if ((await recovered) && !document.querySelector("#rules, #labelling")) location.reload();

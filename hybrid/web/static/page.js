// What every page has: keys, filters, tests, saving, and the recovery of unsent edits.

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
  if (event.altKey || event.target.matches("textarea, select, [type=search]")) return null;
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
  if (found.matches("a:not(.card), button, summary, [type=checkbox]")) found.click();
  else found.focus();
});

for (const select of document.querySelectorAll("form select")) {
  // Arrow keys pass through the options, so a choice by keyboard waits for Enter.
  let passing = false;
  select.addEventListener("keydown", (event) => {
    passing = event.key !== "Enter";
    if (!passing) setTimeout(() => select.form.requestSubmit());
  });
  select.addEventListener("keyup", () => (passing = false));
  select.addEventListener("change", () => passing || select.form.requestSubmit());
}

const tests = document.getElementById("tests");
tests?.addEventListener("toggle", async () => {
  if (!tests.open) return;
  const results = tests.lastElementChild;
  results.textContent = "Altering the image…";
  try {
    results.innerHTML = (await post("test", { image: Number(tests.dataset.image) })).html;
  } catch (error) {
    results.textContent = explain(error);
  }
});

const save = document.getElementById("save");
save?.addEventListener("click", async () => {
  const outcome = document.getElementById("outcome");
  save.disabled = true;
  outcome.hidden = false;
  outcome.className = "quiet";
  outcome.textContent = "Saving…";
  try {
    const fineTune = document.getElementById("fine-tune")?.checked ?? false;
    const reply = await post("save", { revision: Number(save.dataset.revision), fine_tune: fineTune });
    outcome.className = "";
    outcome.innerHTML = reply.html;
  } catch (error) {
    outcome.className = "notice bad";
    outcome.textContent = explain(error);
  }
  save.disabled = false;
  outcome.focus();
});

if ((await recovered) && !document.getElementById("rules")) location.reload();

// The page of words. Changes gather on the page, as applying them means looking at every image.

import { follow, start } from "./jobs.js";
import { get, post } from "./outbox.js";

const form = document.getElementById("lexicon");
const pending = document.getElementById("pending");
const cards = [...form.querySelectorAll(".word")];
const control = (card, selector) => card.querySelector(selector);
const name = (card) => control(card, "input.name").value.trim();
let leaving = false;

function edited(card) {
  const changed = (input) => input.checked !== input.defaultChecked || input.value !== input.defaultValue;
  return [...card.querySelectorAll("input")].some((input) =>
    input.type === "checkbox" ? input.checked !== input.defaultChecked : changed(input),
  );
}

function describe(card) {
  const old = control(card, "input.name").defaultValue;
  if (control(card, ".drop").checked) return `drop ${old}`;
  if (control(card, ".part")?.checked) return `part ${old}`;
  if (name(card) === old) return `${old} as ${control(card, ":checked[type=radio]").value}`;
  const shared = cards.some((other) => other !== card && name(other).toLowerCase() === name(card).toLowerCase());
  return shared ? `merge ${old} into ${name(card)}` : `rename ${old} to ${name(card)}`;
}

function update() {
  const changed = cards.filter((card) => card.classList.toggle("edited", edited(card)));
  pending.hidden = !changed.length;
  pending.firstElementChild.textContent = `To do: ${changed.map(describe).join("; ")}.`;
}

function choices() {
  const entries = cards.filter(edited).flatMap((card) => {
    const background = control(card, "[value=background][type=radio]").checked;
    const choice = (group) => ({ name: control(card, ".part")?.checked ? group : name(card), background });
    return JSON.parse(card.dataset.groups).map((group) => [group, control(card, ".drop").checked ? null : choice(group)]);
  });
  return { groups: Object.fromEntries(entries) };
}

form.addEventListener("input", ({ target }) => {
  if (target.matches(".merge") && target.value) {
    const into = cards.find((card) => card.dataset.name === target.value);
    const card = target.closest(".word");
    control(card, "input.name").value = name(into);
    control(card, `[type=radio][value=${control(into, ":checked[type=radio]").value}]`).checked = true;
    target.value = "";
  }
  update();
});
form.addEventListener("reset", () => setTimeout(update));
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (pending.hidden) return;
  leaving = true;
  const button = pending.querySelector("[type=submit]");
  await start(button, "words", choices);
  leaving = button.ariaBusy === "true";
});
window.addEventListener("beforeunload", (event) => !pending.hidden && !leaving && event.preventDefault());

document.addEventListener("job", async ({ detail }) => {
  if (detail.kind !== "weigh") return;
  const rows = await get("weights").catch(() => ({}));
  for (const card of cards) {
    if (Object.hasOwn(rows, card.dataset.name)) control(card, "tbody").innerHTML = rows[card.dataset.name];
  }
});
if ("unweighed" in form.dataset) post("weigh").then(({ job }) => follow(job), () => {});

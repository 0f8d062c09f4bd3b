// Erasing and exchanging regions of the image in view, and showing the model's answer.

import { explain, inTurn, post } from "./outbox.js";

const element = (id) => document.getElementById(id);
const [subject, answer] = [element("subject"), element("answer")];
const picture = subject.querySelector(".picture img");
const original = picture.src;
const saved = Number(document.body.dataset.saved);
let steps = [];

const ask = inTurn(async () => {
  const asked = steps;
  subject.classList.add("asking");
  try {
    const reply = await post("what-if", { image: Number(subject.dataset.image), steps, saved });
    if (asked !== steps) return;
    answer.innerHTML = reply.html;
    show(reply.picture);
  } catch (error) {
    if (asked !== steps) return;
    answer.textContent = explain(error);
    steps = [];
    show(null);
  }
  subject.classList.remove("asking");
});

function show(altered) {
  picture.src = altered ?? original;
  subject.classList.toggle("changed", Boolean(altered));
  element("restore").disabled = !steps.length;
  for (const chip of subject.querySelectorAll("button[data-part]")) {
    chip.ariaPressed = steps.some((step) => step.part === Number(chip.dataset.part));
  }
}

// To erase a region again brings it back. To exchange it again tries another image.
function take(how, part = null) {
  const same = (step) => step.part === part && (part !== null || step.how === how);
  const last = steps.find(same);
  const again = last?.how === how;
  steps = steps.filter((step) => !same(step));
  if (!(again && how === "erase")) steps.push({ how, part, turn: again ? last.turn + 1 : 0 });
  ask();
}

subject.addEventListener("click", ({ target }) => {
  const part = target.closest("[data-part]")?.dataset.part;
  if (part) take(subject.querySelector("[name=how]:checked").value, Number(part));
  else if (target.dataset.whole) take(target.dataset.whole);
  else if (target.id === "restore") {
    steps = [];
    ask();
  }
});

function light(part) {
  for (const outline of subject.querySelectorAll(".outline")) {
    outline.classList.toggle("under", part !== undefined && outline.dataset.part === part);
  }
}
for (const event of ["pointerover", "focusin"]) {
  subject.addEventListener(event, ({ target }) => light(target.closest("[data-part]")?.dataset.part));
}
for (const event of ["pointerleave", "focusout"]) subject.addEventListener(event, () => light());

// A photograph that came after the model was saved has no answer in its record.
if (saved) ask();

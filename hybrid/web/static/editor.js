// The box in which one class's rules are edited. All that it shows comes from the server.

import { History } from "./history.js";
import { start } from "./jobs.js";
import { explain, inTurn, keep, post, recovered, send } from "./outbox.js";
import { offerWords } from "./words.js";

const RETRY = 1500;
const PATIENCE = 600; // Milliseconds for which counts may lag before they are marked as old.
const element = (id) => document.getElementById(id);
const box = element("rules");
const state = JSON.parse(box.dataset.state);
const writer = crypto.randomUUID();

// While the person has no rules for the class, `text` is blank and the box starts as the model's.
let { text, revision } = state;
let turn = 0;
let unsent = null;
let safe = true;
let retry;
let ageing;
const history = new History(state.name, text);

function report(message, tone = "quiet") {
  element("kept").textContent = message;
  element("kept").className = `small ${tone}`;
}

// Marks the counts as being for an earlier text, or as current.
function age(old, explained = old) {
  clearTimeout(ageing);
  ageing = null;
  element("effect").classList.toggle("stale", old);
  element("verdict").classList.toggle("stale", explained);
  element("old").hidden = !old || !element("changed");
}

const store = inTurn(async () => {
  const edit = unsent;
  if (!edit) return;
  try {
    revision = (await send({ ...edit, revision })).revision;
    if (unsent === edit) {
      unsent = null;
      report("Draft kept");
      review();
    }
  } catch (error) {
    age(true);
    report(`${explain(error)} ${safe ? "Your text is kept in this browser." : ""}`, "warn");
    clearTimeout(retry);
    retry = setTimeout(store, RETRY);
  }
});

const review = inTurn(async () => {
  const asked = turn;
  if (unsent) return;
  const reply = await post("review", { image: state.image, name: state.name }).catch((error) => {
    if (asked === turn) report(explain(error), "warn");
  });
  if (!reply || asked !== turn) return;
  revision = reply.revision;
  if (reply.text !== (text.trim() ? text : "")) {
    history.record(reply.text);
    show(reply.text);
    report("Updated from another tab");
  }
  for (const [id, html] of Object.entries(reply.parts)) {
    if (id !== "marks" || reply.shown === box.value) fill(element(id), html);
  }
  age(!("effect" in reply.parts), false);
  const [save, tests] = [element("save"), element("own-tests")];
  if (save) Object.assign(save, { disabled: reply.draft === null }).dataset.revision = reply.draft;
  if (tests) tests.hidden = !reply.testable;
  box.setAttribute("aria-invalid", reply.faulty);
  point();
  if (reply.faulty) setTimeout(suggest, PATIENCE, asked);
  else fill(element("suggestions"), "");
});

// Once typing has paused, offers sentences that would be accepted.
async function suggest(asked) {
  if (asked !== turn) return;
  const reply = await post("suggest", { name: state.name }).catch(() => null);
  if (reply && asked === turn) fill(element("suggestions"), reply.html);
}

// Leaves alone what has not changed, so that the focus and a click under way survive.
function fill(target, html) {
  if (target.filled !== html) target.innerHTML = target.filled = html;
}

function show(next, shown = next || state.suggestion) {
  text = next;
  if (box.value !== shown) box.value = shown;
  element("marks").textContent = shown;
  element("marks").filled = null;
  element("undo").disabled = !history.can(-1);
  element("redo").disabled = !history.can(1);
  element("discard").disabled = !text;
}

function change(next, shown) {
  show(next, shown);
  const edit = { name: state.name, text: text.toWellFormed(), origin: state.suggestion };
  unsent = { ...edit, revision, writer, turn: ++turn };
  safe = keep(unsent);
  report("Keeping…");
  ageing ??= setTimeout(age, PATIENCE, true);
  fill(element("suggestions"), "");
  element("own-tests")?.removeAttribute("open");
  store();
}

function replace(next, cursor = next.length) {
  if (next.length > box.maxLength) return tooLong();
  history.record(next);
  change(next);
  box.focus();
  box.setSelectionRange(cursor, cursor);
  return true;
}

function tooLong() {
  const limit = box.maxLength.toLocaleString("en");
  alert(`A class's rules are limited to ${limit} characters, so this was not added.`);
}

function travel(direction) {
  if (!history.can(direction)) return;
  const before = box.value;
  change(history.move(direction));
  let cursor = 0;
  while (cursor < before.length && before[cursor] === box.value[cursor]) cursor++;
  box.focus();
  box.setSelectionRange(cursor, cursor);
}

// Lights the object whose phrase holds the cursor.
function point() {
  let start = 0;
  for (const node of element("marks").childNodes) {
    const end = start + node.textContent.length;
    const within = start <= box.selectionStart && box.selectionStart <= end;
    node.classList?.toggle("at", within && document.activeElement === box);
    start = end;
  }
}

async function settle(button, next) {
  if (next !== undefined && !replace(next)) return;
  // The rival may go only once its text is safe in the draft.
  while (unsent) await new Promise((resume) => setTimeout(resume, 50));
  const rival = { name: state.name, revision: Number(button.closest("[data-rival]").dataset.rival) };
  await post("dismiss", rival).then(review, (error) => report(explain(error), "warn"));
  box.focus();
}

const joined = (more) => (text.includes(more) ? text : `${text.trimEnd()}\n${more}`.trimStart());
const theirs = (button) => button.closest("[data-rival]").querySelector(".written").textContent;
const ACTIONS = {
  undo: () => travel(-1),
  redo: () => travel(1),
  discard: () => replace("", 0),
  adopt: () => replace(joined(state.suggestion)),
  accept: (button) => replace(button.dataset.text),
  join: (button) => settle(button, joined(theirs(button))),
  take: (button) => settle(button, theirs(button)),
  dismiss: (button) => {
    // As two steps of the history, so that Undo brings the other version back.
    history.record(theirs(button));
    history.record(text);
    show(text, box.value);
    settle(button);
  },
};

document.addEventListener("click", ({ target, detail }) => {
  // The second half of a double click may land on a button that the first has brought there.
  const { action } = target.dataset;
  if (detail < 2 || action === "undo" || action === "redo") ACTIONS[action]?.(target);
});
element("save")?.addEventListener("click", ({ target }) =>
  start(target, "save", async () => {
    // What was typed a moment ago is saved too.
    if (ageing || unsent) await store().then(review);
    if (unsent) throw new Error("unsent");
    return { revision: Number(target.dataset.revision) || 0, fine_tune: element("fine-tune")?.checked ?? false };
  }),
);
box.addEventListener("input", () => {
  history.record(box.value, true);
  change(box.value, box.value);
});
box.addEventListener("paste", (event) => {
  const kept = box.value.length - (box.selectionEnd - box.selectionStart);
  if (kept + event.clipboardData.getData("text").length <= box.maxLength) return;
  event.preventDefault();
  tooLong();
});
box.addEventListener("beforeinput", (event) => {
  const direction = { historyUndo: -1, historyRedo: 1 }[event.inputType];
  if (!direction) return;
  event.preventDefault();
  travel(direction);
});
document.addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
  if (key !== "z" && !(key === "y" && event.ctrlKey)) return;
  event.preventDefault();
  travel(key === "y" || event.shiftKey ? 1 : -1);
});
document.addEventListener("selectionchange", point);
box.addEventListener("blur", point);
box.closest(".panel").addEventListener("focusout", ({ relatedTarget }) => {
  const stays = !document.hasFocus() || box === relatedTarget || element("words").contains(relatedTarget);
  if (stays || text.trim() || box.value === state.suggestion) return;
  show(text, state.suggestion);
  review();
});
window.addEventListener("focus", review);
window.addEventListener("beforeunload", (event) => unsent && !safe && event.preventDefault());

offerWords(box, element("words"), replace);
const marks = [...element("marks").childNodes];
show(text);
element("marks").replaceChildren(...marks);
if (await recovered) {
  await review();
  report("Recovered the text that had not been sent");
}
box.readOnly = false;
if (box.ariaInvalid === "true") suggest(turn);
if (location.hash === "#rules") box.focus();

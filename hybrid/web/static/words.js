// The words that the grammar allows at the cursor.

import { inTurn, post } from "./outbox.js";

const PAUSE = 40;
const WORD_END = /[\p{L}\p{N}_-]$/u;
const complete = (before) => post("complete", { prefix: before.toWellFormed() }).catch(() => null);

// The text before the cursor, with `word` in the place of what has been typed of it.
function completed(before, typed, word) {
  const start = before.slice(0, before.length - typed.length);
  if (word === ".") return `${start.trimEnd()}.`;
  return word === "," ? `${start.trimEnd()}, ` : `${start}${word} `;
}

export function offerWords(box, bar, replace) {
  let offer = null;
  let asked = null;
  let owed = [];
  const inside = () => /^\p{L}/u.test(box.value.slice(box.selectionStart));
  const prefix = () => box.value.slice(0, box.selectionStart);

  function clear() {
    offer = asked = null;
    bar.replaceChildren();
  }

  // One request at a time, and after a moment, so that the counts are worked out first.
  const ask = inTurn(async () => {
    await new Promise((resume) => setTimeout(resume, PAUSE));
    const before = prefix();
    if (document.activeElement !== box || before === asked) return;
    asked = before;
    const reply = await complete(before);
    if (before !== asked || before !== prefix()) return (asked = null);
    offer = reply && { ...reply, before };
    bar.replaceChildren(...(reply?.words ?? []).map(chip));
    if (reply?.more) bar.append(`and ${reply.more} more`);
  });

  function chip(word, position) {
    const button = document.createElement("button");
    button.textContent = word;
    button.tabIndex = position ? -1 : 0;
    button.classList.toggle("first", !position && unfinished());
    // The box keeps the focus, and so the cursor.
    button.addEventListener("mousedown", (event) => event.preventDefault());
    button.addEventListener("click", () => accept(word));
    return button;
  }

  function unfinished() {
    return offer?.before === prefix() && (!box.value.trim() || (Boolean(offer.typed) && !inside()));
  }

  function accept(word) {
    if (offer?.before !== prefix()) return;
    const head = completed(offer.before, offer.typed, word);
    const rest = box.value.slice(box.selectionEnd);
    replace(head + rest.replace(offer.typed ? /^[\p{L}\p{N}_-]* ?/u : /^ /, ""), head.length);
    ask();
  }

  // Finishes the word at each place where Tab was pressed, though typing has gone on since.
  const finish = inTurn(async () => {
    while (owed.length) {
      const before = owed[0];
      const reply = offer?.before === before ? offer : await complete(before);
      owed.shift();
      if (!reply?.words.length || !box.value.startsWith(before)) continue;
      const head = completed(before, reply.typed, reply.words[0]);
      const moved = (text) => head + text.slice(before.length).replace(/^ /, "");
      owed = owed.map((later) => (later.startsWith(before) ? moved(later) : later));
      const cursor = prefix().startsWith(before) ? moved(prefix()).length : box.selectionStart;
      replace(moved(box.value), cursor);
    }
    ask();
  });

  box.addEventListener("keydown", async (event) => {
    if (event.key === "Escape") clear();
    if (event.key !== "Tab" || event.shiftKey) return;
    const before = prefix();
    if (!box.value.trim() || (WORD_END.test(before) && !inside())) {
      event.preventDefault();
      owed.push(before);
      finish();
    } else if (offer?.before !== before && !/\.\s*$/.test(before)) {
      // The list is still on its way, and the next key must not land outside the box.
      event.preventDefault();
      await ask();
      if (prefix() === before) bar.querySelector("button")?.focus();
    }
  });
  bar.addEventListener("keydown", (event) => {
    const { previousElementSibling, nextElementSibling } = event.target;
    const moves = { ArrowLeft: previousElementSibling, ArrowRight: nextElementSibling, Escape: box };
    // Typing goes on in the box.
    if (/^(\S|Backspace)$/u.test(event.key) && !event.ctrlKey && !event.metaKey) {
      event.stopPropagation();
      box.focus();
    }
    if (!(event.key in moves)) return;
    event.preventDefault();
    moves[event.key]?.focus();
  });
  for (const event of ["input", "focus"]) box.addEventListener(event, ask);
  document.addEventListener("selectionchange", ask);
}

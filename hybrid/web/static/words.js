// The words that the grammar allows at the cursor.

import { post } from "./outbox.js";

export function offerWords(box, bar, replace) {
  let offer = null;
  let asked = null;
  const prefix = () => box.value.slice(0, box.selectionStart);

  function clear() {
    offer = asked = null;
    bar.replaceChildren();
  }

  async function ask() {
    const before = prefix();
    if (document.activeElement !== box || before === asked) return;
    asked = before;
    const reply = await post("complete", { prefix: before.toWellFormed() }).catch(() => null);
    if (before !== asked) return;
    offer = reply && { ...reply, before };
    bar.replaceChildren(...(reply?.words ?? []).map(chip));
    if (reply?.more) bar.append(`and ${reply.more} more`);
  }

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
    const inside = /^\p{L}/u.test(box.value.slice(box.selectionStart));
    return Boolean(offer?.typed && offer.words.length) && offer.before === prefix() && !inside;
  }

  function accept(word) {
    if (offer?.before !== prefix()) return;
    const start = offer.before.slice(0, offer.before.length - offer.typed.length);
    const head = word === "." ? `${start.trimEnd()}.` : `${start}${word} `;
    const rest = box.value.slice(box.selectionEnd);
    replace(head + rest.replace(offer.typed ? /^[\p{L}\p{N}_-]* ?/u : /^ /, ""), head.length);
    ask();
  }

  box.addEventListener("keydown", (event) => {
    if (event.key === "Tab" && !event.shiftKey && unfinished()) {
      event.preventDefault();
      accept(offer.words[0]);
    }
    if (event.key === "Escape") clear();
  });
  bar.addEventListener("keydown", (event) => {
    const { previousElementSibling, nextElementSibling } = event.target;
    const moves = { ArrowLeft: previousElementSibling, ArrowRight: nextElementSibling, Escape: box };
    if (!(event.key in moves)) return;
    event.preventDefault();
    moves[event.key]?.focus();
  });
  for (const event of ["input", "focus"]) box.addEventListener(event, ask);
  document.addEventListener("selectionchange", ask);
}

// A photograph of the person's own: dropped on any page, pasted, or chosen.

import { complain, explain, post } from "./outbox.js";

const LARGEST = 45 * 2 ** 20;
const veil = document.getElementById("drop");

function encoded(file) {
  return new Promise((resolve, reject) => {
    const onload = () => resolve(reader.result.slice(reader.result.indexOf(",") + 1));
    const reader = Object.assign(new FileReader(), { onload, onerror: reject });
    reader.readAsDataURL(file);
  });
}

async function take(file) {
  veil.hidden = true;
  if (!file) return;
  if (veil.dataset.refusal) return complain(veil.dataset.refusal);
  if (file.size > LARGEST) return complain(`${file.name}: a photograph is limited to 45 MB.`);
  const invitation = veil.firstChild.textContent;
  const giveUp = (cause) => {
    complain(cause);
    Object.assign(veil, { hidden: true }).firstChild.textContent = invitation;
  };
  // While the veil shows, a job that ends does not reload the page, which would lose the photograph.
  Object.assign(veil, { hidden: false }).firstChild.textContent = `Looking at ${file.name}…`;
  const content = await encoded(file).catch(() => null);
  if (content === null) return giveUp(`${file.name}: this cannot be read. Is it a folder?`);
  try {
    const { address } = await post("photograph", { name: file.name.toWellFormed(), content });
    const saved = Number(document.body.dataset.saved);
    location.assign(saved ? `${address}?saved=${saved}` : address);
  } catch (error) {
    giveUp(explain(error));
  }
}

if (veil) {
  let inner = false; // A picture dragged within the page is no new photograph.
  const carries = (event) => !inner && event.dataTransfer.types.includes("Files");
  document.addEventListener("dragstart", () => (inner = true));
  document.addEventListener("dragend", () => (inner = false));
  document.addEventListener("dragover", (event) => {
    if (!carries(event)) return;
    event.preventDefault();
    veil.hidden = false;
  });
  veil.addEventListener("dragleave", () => (veil.hidden = true));
  document.addEventListener("drop", (event) => {
    if (!carries(event)) return;
    event.preventDefault();
    take(event.dataTransfer.files[0]);
  });
  document.addEventListener("paste", ({ target, clipboardData }) => {
    if (!target.matches("textarea, input")) take(clipboardData.files[0]);
  });
  document.getElementById("photograph")?.addEventListener("change", ({ target }) => {
    take(target.files[0]);
    target.value = "";
  });
}

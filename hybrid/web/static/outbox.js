// Talking to the server. An edit or a label stays in the browser's storage until it is on disk.

const PREFIX = `hybrid:${document.body.dataset.workspace}:`;

export class Refusal extends Error {}

async function answer(response) {
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

export const get = (what) => fetch(`/api/${what}`).then(answer);

export function post(action, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return fetch(`/api/${action}`, { method: "POST", headers, body: JSON.stringify(body) }).then(answer);
}

export function explain(error) {
  return error instanceof Refusal ? error.message : "The server does not answer.";
}

// Shows a message at the top of the page, or takes it away.
export function complain(message) {
  Object.assign(document.getElementById("trouble"), { textContent: message, hidden: !message });
}

// Runs `work` one call at a time, and once more if it was asked for meanwhile.
export function inTurn(work) {
  let running = null;
  let again = false;
  async function run() {
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    again = true;
    return (running ??= run());
  };
}

// A page has one edit in storage, its last, and an image has one label.
const slot = (entry) => PREFIX + (entry.writer ?? `label:${entry.key}`);

// False if the browser's storage is full or turned off.
export function keep(entry) {
  try {
    localStorage.setItem(slot(entry), JSON.stringify(entry));
    return true;
  } catch {
    return false;
  }
}

export async function send(entry) {
  const reply = await post(entry.writer ? "write" : "label", entry);
  const same = (kept) => slot(kept) === slot(entry) && kept.turn === entry.turn && kept.label === entry.label;
  if (unsent().some(same)) localStorage.removeItem(slot(entry));
  return reply;
}

export function unsent() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return keys.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean);
  } catch {
    return [];
  }
}

// Sends what earlier pages left behind, and gives whether anything arrived.
export const recovered = (async () => {
  const results = await Promise.allSettled(unsent().map(send));
  return results.some((result) => result.status === "fulfilled");
})();

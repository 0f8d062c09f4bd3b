// Talking to the server. An edit stays in the browser's storage until the server has it on disk.

const PREFIX = `hybrid:${document.body.dataset.workspace}:`;

export class Refusal extends Error {}

export async function post(action, body) {
  const response = await fetch(`/api/${action}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

export function explain(error) {
  return error instanceof Refusal ? error.message : "The server does not answer.";
}

// False if the browser's storage is full or turned off.
export function keep(edit) {
  try {
    localStorage.setItem(PREFIX + edit.writer, JSON.stringify(edit));
    return true;
  } catch {
    return false;
  }
}

export async function send(edit) {
  const reply = await post("write", edit);
  if (unsent().some((kept) => kept.writer === edit.writer && kept.turn === edit.turn)) {
    localStorage.removeItem(PREFIX + edit.writer);
  }
  return reply;
}

function unsent() {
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

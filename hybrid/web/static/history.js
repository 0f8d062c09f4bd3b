// Undo and redo of one class's rules. They outlast a reload, and a move to another image.

const MOST_STEPS = 200;
const PAUSE = 800; // Milliseconds without typing that end a step.

export class History {
  constructor(name, text) {
    this.key = `hybrid:${document.body.dataset.workspace}:history:${name}`;
    this.typed = -Infinity;
    [this.steps, this.at] = [[text], 0];
    try {
      [this.steps, this.at] = JSON.parse(sessionStorage.getItem(this.key)) ?? [[text], 0];
    } catch {
      // Without storage, the history lasts as long as the page.
    }
    this.record(text);
  }

  can(direction) {
    return this.at + direction in this.steps;
  }

  record(text, typing = false) {
    if (text === this.steps[this.at]) return;
    const continues = typing && performance.now() - this.typed < PAUSE;
    this.typed = typing ? performance.now() : -Infinity;
    this.steps = [...this.steps.slice(0, this.at + (continues ? 0 : 1)), text].slice(-MOST_STEPS);
    this.at = this.steps.length - 1;
    this.store();
  }

  move(direction) {
    this.typed = -Infinity;
    this.at += direction;
    this.store();
    return this.steps[this.at];
  }

  store() {
    try {
      sessionStorage.setItem(this.key, JSON.stringify([this.steps, this.at]));
    } catch {
      // As above.
    }
  }
}

// The texts that a draft has had, for Undo and Redo. Text that was typed is never dropped.
const MOST = 100;

export class Steps {
  constructor({ texts = [], at = -1 } = {}) {
    Object.assign(this, { texts, at });
  }

  get canUndo() {
    return this.at > 0;
  }

  get canRedo() {
    return this.at < this.texts.length - 1;
  }

  note(text, { typed }) {
    const current = this.texts[this.at];
    if (text === current?.text) return;
    // A new step ends Redo. If that would lose typing, Undo goes back through it instead.
    const undone = this.texts.slice(this.at + 1);
    const before = undone.some((step) => step.typed) ? [...this.texts, current] : this.texts.slice(0, this.at + 1);
    this.texts = [...before, { text, typed }].slice(-MOST);
    this.at = this.texts.length - 1;
  }

  move(by) {
    this.at = Math.min(Math.max(this.at + by, 0), this.texts.length - 1);
    return this.texts[this.at].text;
  }
}

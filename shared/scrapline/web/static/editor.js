// One scrap's page: its preview, its YAML, Undo and Save.
import { byId, change, editing, filledInForms, inTurn, post, say, settled, show, showChosenInputs, submit, submitFilledIn, zone } from "./draft.js";
import { replace } from "./page.js";
import "./picker.js";
import { Steps } from "./steps.js";

const PAUSE_MS = 700; // after typing, before the YAML is checked and its page fetched
const KEPT_AS = `draft ${location.pathname}`;

const { home } = byId("editor").dataset;
const kept = JSON.parse(sessionStorage.getItem(KEPT_AS));
const stored = { mark: byId("summary")?.dataset.preview, past: byId("past")?.cloneNode(true) };
let steps = new Steps();
let unread = null; // the mark of a reading that was left as it was, since the page did not open
let previewing = Promise.resolve();
let previewed = null;
let typing = null;
let isSaving = false;

function keep() {
  const { revision } = byId("editor").dataset;
  const draft = { yaml: byId("yaml").value, revision, unread };
  try {
    sessionStorage.setItem(KEPT_AS, JSON.stringify({ ...draft, steps }));
  } catch {
    sessionStorage.setItem(KEPT_AS, JSON.stringify(draft)); // its steps are more than a tab may keep
  }
}

function leaveFor(address) {
  sessionStorage.removeItem(KEPT_AS);
  location.assign(address);
}

function noteStep({ typed }) {
  steps.note(byId("yaml").value, { typed });
  const focused = document.activeElement;
  byId("undo").hidden = !steps.canUndo;
  byId("redo").hidden = !steps.canRedo;
  if (focused.hidden) byId(steps.canUndo ? "undo" : "redo").focus();
  keep();
}

async function step(by) {
  await settled();
  noteStep({ typed: true });
  byId("yaml").value = steps.move(by);
  checkYaml();
}

function checkYaml() {
  clearTimeout(typing);
  typing = null;
  noteStep({ typed: true });
  return change({ do: "check" });
}

function preview({ again = false } = {}) {
  previewing = previewing.then(async () => {
    const mark = byId("summary").dataset.preview;
    if (!mark || (mark === previewed && !again)) return;
    previewed = mark;
    if (editing) {
      load.past = null; // an answer that is on its way is of another draft
      replace(byId("past"), stored.past.cloneNode(true));
    }
    await load("preview");
    if (editing && mark !== stored.mark && mark === byId("summary").dataset.preview) load("past");
    if (unread === byId("summary").dataset.reading && "opened" in byId("preview").dataset) lookAgain();
  });
}

function lookAgain() {
  unread = null;
  change({ do: "look" }, "Looking at the page…");
}

async function load(id) {
  const asked = (load[id] = Symbol());
  byId(id).setAttribute("aria-busy", "true");
  try {
    const page = await post(`/add/${id}`);
    if (load[id] === asked) replace(byId(id), page.getElementById(id));
  } catch (error) {
    say(`The preview could not be made. ${error.message}`, "error");
    byId(id).removeAttribute("aria-busy");
  }
}

async function save(answers) {
  if (isSaving) return;
  isSaving = true;
  try {
    await settled();
    if ((typing && !(await checkYaml())) || !(await submitFilledIn())) return;
    // A preview may set off a new look at the page, and that another preview.
    for (let round = 0; round < 2; round++) await previewing.then(settled);
    await inTurn("Saving…", async () => {
      const outcome = "failed" in byId("preview").dataset ? "failed" : "";
      const answer = await post("/add/save", { preview: outcome, ...answers });
      if (answer.saved) return leaveFor(answer.saved);
      show(answer);
      byId("messages").querySelector("[data-save], button:not(form *)")?.focus();
    });
  } finally {
    isSaving = false;
  }
}

function selectLine(number) {
  const lines = byId("yaml").value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  byId("yaml-view").checked = true;
  byId("yaml").focus();
  byId("yaml").setSelectionRange(start, start + (lines[number - 1] ?? "").length);
}

function goTo(id) {
  byId("form-view").checked = true;
  byId(id)?.focus();
}

document.addEventListener("draft-changing", () => noteStep({ typed: true }));

document.addEventListener("draft-shown", ({ detail }) => {
  unread = detail.unread ?? unread;
  byId("readings").hidden = byId("readings").dataset.for !== byId("url")?.defaultValue;
  noteStep({ typed: Boolean(typing) });
  preview();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.do === "set-secret") previewed = null;
  if (form.id !== "look") return;
  event.preventDefault();
  inTurn(form.dataset.busy, async () => {
    if (!byId("yaml")) show(await post("/add", { url: form.elements.url.value, zone })); // not on a second press
  });
});

document.addEventListener("input", (event) => {
  if (event.target.id !== "yaml") return;
  byId("undo").hidden = false;
  keep();
  clearTimeout(typing);
  typing = setTimeout(checkYaml, PAUSE_MS);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const { revision, history, line, focus } = button.dataset;
  if (revision) byId("editor").dataset.revision = revision;
  if (button.id === "save") save({});
  else if ("save" in button.dataset) save({ sure: "1", ...(history && { history }) });
  else if (button.id === "discard") leaveFor(home);
  else if ("reload" in button.dataset) leaveFor(location.pathname);
  else if (button.id === "again") preview({ again: true });
  else if (button.id === "undo") step(-1);
  else if (button.id === "redo") step(1);
  else if (line) selectLine(Number(line));
  else if (focus) goTo(focus);
});

async function begin() {
  const yaml = byId("yaml");
  if (yaml) steps.note(yaml.defaultValue, { typed: false });
  // Something may have been typed or chosen before this script loaded.
  if (yaml && yaml.value !== yaml.defaultValue && yaml.value !== kept?.yaml) return checkYaml();
  if (!kept) for (const form of filledInForms()) if ("atOnce" in form.dataset) submit(form);
  showChosenInputs();
  if (!kept || (yaml && (!editing || kept.yaml === yaml.defaultValue))) return yaml && preview();
  byId("editor").dataset.revision = kept.revision;
  if (kept.steps) steps = new Steps(kept.steps);
  steps.note(kept.yaml, { typed: true });
  unread = kept.unread;
  if (yaml) yaml.value = kept.yaml;
  if (await change({ do: "check", yaml: kept.yaml })) say("This is the draft that you had not saved.", "good");
  else byId("yaml-view")?.click();
}

begin();

// The draft is the YAML. Each control sends it with one change, and the answer is the page anew.
import { parsed, replace } from "./page.js";
import { showPicture } from "./picker.js";

const PAUSE_MS = 700; // after typing, before the YAML is checked and its page fetched
const KEPT_AS = `draft ${location.pathname}`;

const byId = (id) => document.getElementById(id);
const { editing, home } = byId("editor").dataset;
let revision = byId("editor").dataset.revision;
let changes = Promise.resolve(); // one at a time, each on the draft that the last one left
let previewing = Promise.resolve();
let previewed = null;
let typing = null;
let isSaving = false;
const earlier = []; // the draft before each change of the form's
const pending = new Set(); // the forms that have been sent
const served = new Map(); // each part's HTML, as the server last gave it

function keep() {
  sessionStorage.setItem(KEPT_AS, JSON.stringify({ yaml: byId("yaml").value, revision }));
}

function leaveFor(address) {
  sessionStorage.removeItem(KEPT_AS);
  location.assign(address);
}

function say(text, kind) {
  const notice = Object.assign(document.createElement("p"), { className: `notice ${kind}`, textContent: text });
  byId("messages").replaceChildren(notice);
}

async function post(path, fields = {}) {
  const draft = { yaml: byId("yaml")?.value ?? "", editing, revision, live: "1" };
  const answer = await fetch(path, { method: "POST", body: new URLSearchParams({ ...draft, ...fields }) });
  if (answer.status === 401) {
    location.reload(); // to sign in, after which the draft comes back
    throw new Error("You have been signed out.");
  }
  if (answer.headers.get("Content-Type")?.includes("json")) return answer.json();
  const page = parsed(await answer.text());
  if (!page.getElementById("editor")) throw new Error(page.querySelector("main p")?.textContent ?? `It answered ${answer.status}.`);
  return page;
}

// Resolves to whether it went through.
function inTurn(busy, step) {
  return (changes = changes.then(async () => {
    byId("busy").textContent = busy ?? "";
    try {
      return await step();
    } catch (error) {
      say(`That did not go through, and your draft is kept. ${error.message}`, "error");
      return false;
    } finally {
      byId("busy").textContent = "";
    }
  }));
}

function rememberParts() {
  for (const part of document.querySelectorAll("[data-part]")) served.set(part.id, part.outerHTML);
}

function show(page) {
  if (!byId("yaml")) {
    replace(byId("editor"), page.getElementById("editor"));
    rememberParts();
  } else {
    for (const part of page.querySelectorAll("[data-part]")) {
      if (served.get(part.id) === part.outerHTML) continue;
      served.set(part.id, part.outerHTML);
      replace(byId(part.id), part);
    }
    byId("messages").replaceChildren(...page.getElementById("messages").childNodes);
  }
  if (byId("yaml")) preview();
  return !byId("messages").querySelector(".error, .warning");
}

function change(fields, busy) {
  return inTurn(busy, async () => {
    const sent = byId("yaml")?.value;
    const page = await post("/add/change", fields);
    if (sent !== undefined && byId("yaml").value !== sent) {
      if (fields.do === "check") return true; // the newer text has a check of its own coming
      throw new Error("The YAML was changed meanwhile. Try again.");
    }
    const changed = page.getElementById("yaml").value;
    if (sent !== undefined && fields.do !== "check" && changed !== sent) {
      earlier.push(sent);
      byId("undo").hidden = false;
      byId("yaml").value = changed;
    }
    const wentThrough = show(page);
    keep();
    return wentThrough;
  });
}

function preview({ again = false } = {}) {
  previewing = previewing.then(async () => {
    const mark = byId("summary").dataset.preview;
    if (!mark || (mark === previewed && !again)) return;
    const isEdited = editing && byId("yaml").value !== byId("yaml").defaultValue;
    previewed = mark;
    await load("preview");
    if (isEdited) load("past");
  });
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

async function submit(form, submitter) {
  const fields = { do: form.dataset.do, ...Object.fromEntries(new FormData(form, submitter)) };
  if (pending.has(form) && "clears" in form.dataset) return false; // it would be added twice
  pending.add(form);
  const wentThrough = await change(fields, form.dataset.busy);
  pending.delete(form);
  // A refused choice goes back to what the draft has. Typed text stays, to be put right.
  if (wentThrough ? "clears" in form.dataset : "atOnce" in form.dataset && !form.querySelector("input")) form.reset();
  showChosenInputs();
  return wentThrough;
}

function look(form) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  inTurn(form.dataset.busy, async () => {
    if (byId("yaml")) return; // a second press of Look
    show(await post("/add", { url: form.elements.url.value, zone }));
    if (byId("yaml")) keep();
  });
}

const isFilledIn = (input) =>
  input.matches("select")
    ? input.value !== ([...input.options].find((option) => option.defaultSelected) ?? input.options[0]).value
    : input.value !== input.defaultValue;

const filledInForms = () =>
  [...document.querySelectorAll("#form form[data-do]")].filter((form) =>
    [...form.querySelectorAll("input:enabled, select:enabled")].some(isFilledIn),
  );

async function save({ sure = false } = {}) {
  if (isSaving) return;
  isSaving = true;
  try {
    await changes;
    if (typing && !(await checkYaml())) return;
    // What was filled in but not yet added is meant to be saved too.
    for (const form of filledInForms()) {
      byId("form-view").checked = true;
      if (!form.reportValidity() || !(await submit(form))) return;
    }
    await inTurn("Saving…", async () => {
      await previewing;
      const outcome = "failed" in byId("preview").dataset ? "failed" : "";
      const answer = await post("/add/save", { preview: outcome, ...(sure && { sure: "1" }) });
      if (answer.saved) return leaveFor(answer.saved);
      show(answer);
      byId("messages").querySelector("button")?.focus();
    });
  } finally {
    isSaving = false;
  }
}

async function undo() {
  await changes;
  byId("yaml").value = earlier.pop() ?? byId("yaml").value;
  byId("undo").hidden = !earlier.length;
  if (!earlier.length) byId("save").focus();
  checkYaml();
}

function checkYaml() {
  clearTimeout(typing);
  typing = null;
  return change({ do: "check" });
}

function showChosenInputs() {
  for (const inputs of document.querySelectorAll("[data-service]")) {
    inputs.hidden = inputs.disabled = inputs.dataset.service !== byId("service").value;
  }
  const example = byId("rule")?.selectedOptions[0].dataset.example;
  if (!byId("amount")) return;
  byId("amount").hidden = !example;
  Object.assign(byId("rule-value"), { placeholder: example ?? "", required: Boolean(example) });
}

function pick() {
  byId("messages").replaceChildren();
  showPicture(() => post("/add/picture"));
}

function selectLine(number) {
  const lines = byId("yaml").value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  byId("yaml-view").checked = true;
  byId("yaml").focus();
  byId("yaml").setSelectionRange(start, start + (lines[number - 1] ?? "").length);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.id !== "look" && !form.dataset.do) return;
  event.preventDefault();
  if (form.id === "look") look(form);
  else if (!("atOnce" in form.dataset)) submit(form, event.submitter); // `change` sends those
});

document.addEventListener("change", (event) => {
  const form = event.target.form;
  if (form && "atOnce" in form.dataset && form.reportValidity()) submit(form);
  showChosenInputs();
});

document.addEventListener("input", (event) => {
  if (event.target.id !== "yaml") return;
  keep();
  clearTimeout(typing);
  typing = setTimeout(checkYaml, PAUSE_MS);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  // The second click of a double one may land on whatever has moved into the first's place.
  if (event.detail > 1 && button.form?.dataset.do) return event.preventDefault();
  if (button.dataset.revision) revision = button.dataset.revision;
  if (button.id === "save" || "save" in button.dataset) save({ sure: "save" in button.dataset });
  else if (button.id === "discard") leaveFor(home);
  else if ("reload" in button.dataset) leaveFor(location.pathname);
  else if (button.id === "again") preview({ again: true });
  else if (button.id === "undo") undo();
  else if (button.id === "pick") pick();
  else if (button.dataset.line) selectLine(Number(button.dataset.line));
});

async function begin() {
  rememberParts();
  const kept = JSON.parse(sessionStorage.getItem(KEPT_AS));
  const yaml = byId("yaml");
  // Something may have been typed or chosen before this script loaded.
  if (yaml && yaml.value !== yaml.defaultValue && yaml.value !== kept?.yaml) return checkYaml();
  if (!kept) for (const form of filledInForms()) if ("atOnce" in form.dataset) submit(form);
  showChosenInputs();
  if (!kept || (yaml && (!editing || kept.yaml === yaml.defaultValue))) return yaml && preview();
  revision = kept.revision;
  if (yaml) yaml.value = kept.yaml;
  if (await change({ do: "check", yaml: kept.yaml })) say("This is the draft that you had not saved.", "good");
  else byId("yaml-view")?.click();
}

begin();

// The draft is the YAML. Each control sends it with one change, and the answer is the page anew.
// The document hears `draft-shown` after each answer, and `draft-changing` before the YAML is replaced.
import { parsed, replace } from "./page.js";

export const byId = (id) => document.getElementById(id);
export const { editing } = byId("editor").dataset;
export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

let changes = Promise.resolve(); // one at a time, each on the draft that the last one left
const pending = new Set(); // the forms that have been sent
const served = new Map(); // each part's HTML, as the server last gave it

export const settled = () => changes;
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

export function say(text, kind) {
  byId("messages").replaceChildren(make("p", { className: `notice ${kind}`, textContent: text }));
}

export async function send(path, body) {
  const answer = await fetch(path, { method: "POST", body });
  if (answer.status === 401) {
    location.reload(); // to sign in, after which the draft comes back
    throw new Error("You have been signed out.");
  }
  if (answer.headers.get("Content-Type")?.includes("json")) return answer.json();
  const page = parsed(await answer.text());
  if (!page.getElementById("editor")) throw new Error(page.querySelector("main p")?.textContent ?? `It answered ${answer.status}.`);
  return page;
}

export function post(path, fields = {}) {
  const draft = { yaml: byId("yaml")?.value ?? "", editing, revision: byId("editor").dataset.revision, live: "1" };
  return send(path, new URLSearchParams({ ...draft, ...fields }));
}

// Resolves to whether it went through.
export function inTurn(busy, step) {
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

export function show(page) {
  const { unread } = page.getElementById("messages").dataset;
  if (!byId("yaml") && page.getElementById("yaml")) {
    replace(byId("editor"), page.getElementById("editor"));
    rememberParts();
  } else {
    for (const part of page.querySelectorAll("[data-part]")) {
      if (!byId(part.id) || served.get(part.id) === part.outerHTML) continue;
      served.set(part.id, part.outerHTML);
      replace(byId(part.id), part);
    }
    byId("messages").replaceChildren(...page.getElementById("messages").childNodes);
  }
  if (byId("yaml")) document.dispatchEvent(new CustomEvent("draft-shown", { detail: { unread } }));
  return !byId("messages").querySelector(".error, .warning");
}

export function change(fields, busy) {
  return inTurn(busy, async () => {
    const sent = byId("yaml")?.value;
    const page = await post("/add/change", fields);
    if (sent !== undefined && byId("yaml").value !== sent) {
      if (fields.do === "check") return true; // the newer text has a check of its own coming
      throw new Error("The YAML was changed meanwhile. Try again.");
    }
    if (sent !== undefined && fields.do !== "check") {
      document.dispatchEvent(new Event("draft-changing"));
      byId("yaml").value = page.getElementById("yaml").value;
    }
    return show(page);
  });
}

export async function submit(form, submitter) {
  const fields = { do: form.dataset.do, ...Object.fromEntries(new FormData(form, submitter)) };
  if (pending.has(form) && "clears" in form.dataset) return false; // it would be added twice
  pending.add(form);
  const wentThrough = await change(fields, form.dataset.busy);
  pending.delete(form);
  // A refused choice goes back to what the draft has. Typed text stays, to be put right.
  const isTyped = form.querySelector("input:not([type=checkbox])");
  if (wentThrough ? "clears" in form.dataset : "atOnce" in form.dataset && !isTyped) form.reset();
  showChosenInputs();
  return wentThrough;
}

function isFilledIn(input) {
  if (input.type === "checkbox") return "atOnce" in input.form.dataset && input.checked !== input.defaultChecked;
  if (!input.matches("select")) return input.value !== input.defaultValue;
  return input.value !== ([...input.options].find((option) => option.defaultSelected) ?? input.options[0]).value;
}

export const filledInForms = () =>
  [...document.querySelectorAll("#editor form[data-do]")].filter(
    (form) => (form.id === "picked" && !form.hidden) || [...form.querySelectorAll("input:enabled, select:enabled")].some(isFilledIn),
  );

// What was filled in but not yet added is meant to be saved too.
export async function submitFilledIn() {
  await changes;
  for (const form of filledInForms()) {
    if (byId("form-view")) byId("form-view").checked = true;
    if (!form.reportValidity() || !(await submit(form))) return false;
  }
  return true;
}

export function showChosenInputs() {
  for (const inputs of document.querySelectorAll("[data-service]")) {
    inputs.hidden = inputs.disabled = inputs.dataset.service !== byId("service").value;
  }
  if (byId("any-service")) byId("any-service").hidden = byId("any-service").disabled = !byId("service").value;
  if (byId("also-choice")) byId("also-choice").hidden = byId("also-rule").disabled = !byId("rule").value;
  for (const label of document.querySelectorAll("label.blank")) {
    const choice = label.parentElement.querySelector("select");
    const { blank, example = "" } = choice.selectedOptions[0].dataset;
    label.hidden = !blank || choice.disabled;
    label.querySelector("span span").textContent = blank ?? "";
    const type = blank === "date" ? "date" : "text";
    Object.assign(label.control, { type, placeholder: example, required: true, disabled: label.hidden });
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.do) return;
  event.preventDefault();
  if (!("atOnce" in form.dataset)) submit(form, event.submitter); // `change` sends those
});

document.addEventListener("change", (event) => {
  const form = event.target.form;
  if (form && "atOnce" in form.dataset && form.reportValidity()) submit(form);
  showChosenInputs();
});

document.addEventListener("click", (event) => {
  // The second click of a double one may land on whatever has moved into the first's place.
  if (event.detail > 1 && event.target.closest("button")?.form?.dataset.do) event.preventDefault();
});

rememberParts();

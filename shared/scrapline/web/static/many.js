// Many addresses at once: each is read and stored by a request of its own, a few at a time.
import { byId, inTurn, make, post, say, send, show, submitFilledIn, zone } from "./draft.js";

const AT_ONCE = 3; // and only one for each site
const LARGEST_SHEET = 4 * 1024 * 1024;
const BADGES = {
  reading: ["running", "reading"],
  added: ["added", "added"],
  doubt: ["pending", "check it"],
  updated: ["changed", "updated"],
  known: ["same", "known"],
  failed: ["failed", "failed"],
};

let isRunning = false;
let isStopped = false;

const rows = (...states) => [...byId("rows").children].filter((row) => states.includes(row.dataset.state ?? "waiting"));
const urlOf = (row) => JSON.parse(row.dataset.row).url;
const siteOf = (row) => urlOf(row).replace(/^\w+:\/\//, "").split("/")[0];

function list({ elements: { addresses, sheet } }) {
  const [file] = sheet.files;
  if (file?.size > LARGEST_SHEET) return say(`${file.name} is over the limit of 4 MB. Save it as CSV, or split it.`, "error");
  if (file && addresses.value.trim()) return say("Paste addresses or choose a spreadsheet, and add the other afterwards.", "error");
  inTurn("Reading the list…", async () => {
    if (!byId("yaml")) show(await send(`/add/many?${new URLSearchParams({ file: file?.name ?? "", zone })}`, file ?? addresses.value));
  });
}

function mark(row, { state, said = "", name, path }) {
  const [kind, words] = BADGES[state];
  row.dataset.state = state;
  Object.assign(row.querySelector(".badge"), { className: `badge ${kind}`, textContent: words });
  if (path) row.querySelector("b").replaceChildren(make("a", { href: path, target: "_blank", textContent: name }));
  const edit = { failed: `/add?${new URLSearchParams({ url: urlOf(row) })}`, doubt: `${path}/edit` }[state];
  row.querySelector(".said").replaceChildren(said, " ", edit ? make("a", { href: edit, target: "_blank", textContent: "Open in the editor" }) : "");
  tally();
}

function tally() {
  const counts = { added: rows("added", "doubt"), "to check": rows("doubt"), updated: rows("updated"), "known already": rows("known"), failed: rows("failed") };
  const all = byId("rows").children.length;
  Object.assign(byId("progress"), { max: all, value: all - rows("waiting", "reading").length });
  byId("tally").textContent = Object.entries(counts)
    .filter(([, some]) => some.length)
    .map(([words, some]) => `${some.length} ${words}`)
    .join(", ");
}

async function addEach(sites) {
  for (const [, own] of sites) {
    for (const row of own) {
      if (isStopped) return;
      mark(row, { state: "reading" });
      const answer = post("/add/many/one", { row: row.dataset.row, kind: byId("kind").value });
      mark(row, await answer.catch((error) => ({ state: "failed", said: error.message })));
    }
  }
}

function setRunning(value) {
  isRunning = byId("form").inert = byId("start").hidden = value;
  byId("stop").hidden = byId("progress").hidden = !value;
}

async function start() {
  if (isRunning || !(await submitFilledIn()) || isRunning) return;
  isStopped = false;
  setRunning(true);
  byId("messages").replaceChildren();
  byId("stop").focus({ preventScroll: true });
  byId("addresses-found").scrollIntoView({ block: "nearest" });
  const sites = Map.groupBy(rows("waiting", "failed"), siteOf).entries(); // which the workers share
  await Promise.all(Array.from({ length: AT_ONCE }, () => addEach(sites)));
  setRunning(false);
  finish();
}

function finish() {
  const [waiting, failed] = [rows("waiting").length, rows("failed").length];
  const [tag] = byId("tags").defaultValue.split(", ");
  Object.assign(byId("start"), { hidden: !(waiting + failed), textContent: waiting ? "Go on" : "Try the failed again" });
  Object.assign(byId("see"), { hidden: !rows("added", "doubt", "updated", "known").length, href: tag ? `/tags/${encodeURIComponent(tag)}` : "/" });
  byId("form").inert = byId("summary").hidden = rows("added", "doubt").length > 0; // a change would miss those
  byId("rows").prepend(...rows("failed"), ...rows("doubt"));
  byId(byId("start").hidden ? "see" : "start").focus({ preventScroll: true });
}

document.addEventListener("submit", (event) => {
  if (event.target.id !== "list") return;
  event.preventDefault();
  list(event.target);
});

document.addEventListener("click", ({ target, detail }) => {
  if (target.id === "start") start();
  else if (target.id === "stop" && detail < 2) isStopped = true;
});

addEventListener("beforeunload", (event) => isRunning && event.preventDefault());

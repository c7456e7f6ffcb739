// What every page does: local times, sending a form once, and showing a run's result when it comes.
const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 15_000;
const MOST_LOOKS = 80; // about a quarter of an hour, since each look at a hosted dashboard is billed

const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const { local } = time.dataset;
    const text = (local === "clock" ? clock : format).format(new Date(time.dateTime));
    time[local === undefined ? "title" : "textContent"] = text;
  }
  for (const title of root.querySelectorAll("title[data-at]")) {
    title.textContent = title.dataset.before + format.format(new Date(title.dataset.at));
  }
}

export function parsed(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  showLocalTimes(page);
  return page;
}

// Focus goes to the new element with the same id, so that the keyboard keeps its place.
export function replace(old, fresh) {
  const focused = old.contains(document.activeElement) && document.activeElement;
  old.replaceWith(fresh);
  if (!focused) return;
  const twin = focused.id && document.getElementById(focused.id);
  if (!twin) fresh.tabIndex = -1;
  (twin || fresh).focus({ preventScroll: true });
}

const waitingFor = (page) => page.querySelector("[data-waiting]")?.dataset.waiting;

async function awaitResult() {
  for (let look = 0; look < MOST_LOOKS && waitingFor(document); look++) {
    const wait = Math.min(FIRST_WAIT_MS * 1.15 ** look, LONGEST_WAIT_MS);
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (document.activeElement?.matches("input")) continue;
    const answer = await fetch(location.href).catch(() => null);
    if (!answer?.ok) continue;
    const page = parsed(await answer.text());
    if (waitingFor(page) !== waitingFor(document)) {
      replace(document.getElementById("main"), page.getElementById("main"));
    }
  }
}

// A second click is dropped while the first is on its way. The editor sends its own forms.
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), LONGEST_WAIT_MS); // in case the reader stopped it
});

addEventListener("click", async ({ target }) => {
  const input = target.dataset?.copies && document.getElementById(target.dataset.copies);
  if (!input) return;
  input.select();
  const isCopied = await navigator.clipboard?.writeText(input.value).then(() => true, () => false);
  target.textContent = isCopied ? "Copied" : "Selected";
});

// Back may show a page from memory, with a notice and a state that are no longer true.
addEventListener("pageshow", (event) => event.persisted && location.reload());

showLocalTimes(document);
awaitResult();

// What every page does: local times, and showing a run's result when it comes.
const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 15_000;
const MOST_LOOKS = 80; // about a quarter of an hour, since each look at a hosted dashboard is billed

const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time[data-local]")) {
    time.textContent = format.format(new Date(time.dateTime));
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

// Back may show a page from memory, with a notice and a state that are no longer true.
addEventListener("pageshow", (event) => event.persisted && location.reload());

showLocalTimes(document);
awaitResult();

// The live preview. Without this script, the Preview button does the same with a page load.
const PAUSE_MS = 800; // each preview fetches the page, so wait until typing stops

document.getElementById("look").addEventListener("submit", (event) => {
  event.target.querySelector("button").textContent = "Looking…";
});

const editor = document.getElementById("yaml");
let timer = null;
let busy = false;

async function refresh() {
  if (busy) return; // the request that is out will notice the newer text
  busy = true;
  const text = editor.value;
  document.getElementById("preview").setAttribute("aria-busy", "true");
  try {
    const body = new URLSearchParams({ yaml: text, live: "1" });
    const answer = await fetch("/add/preview", { method: "POST", body });
    if (!answer.ok) throw new Error(`the dashboard answered ${answer.status}`);
    const parts = new DOMParser().parseFromString(await answer.text(), "text/html");
    editor.setAttribute("aria-invalid", parts.querySelector("#errors > *") !== null);
    for (const id of ["errors", "preview"]) {
      document.getElementById(id).replaceChildren(...parts.getElementById(id).childNodes);
    }
  } catch (error) {
    document.getElementById("errors").textContent = `The preview failed: ${error.message}.`;
  }
  document.getElementById("preview").removeAttribute("aria-busy");
  busy = false;
  if (editor.value !== text) refresh();
}

editor?.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
});
if (editor && editor.value !== editor.defaultValue) refresh(); // typed before this script loaded

editor?.form.addEventListener("click", (event) => {
  const number = Number(event.target.dataset.line);
  if (!number) return;
  const lines = editor.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  editor.focus();
  editor.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
});

// A screenshot with a button over each text. The page's own markup never gets here.
import { byId, make, post, settled, submit } from "./draft.js";

const PAUSE_MS = 500; // after typing a name, which may change how the value is read
const MARGIN = 24;

let shownFor = null; // the mark of the request that the picture is of
let asked = null;
let naming = null;

const fieldNames = () => JSON.parse(byId("fields").dataset.names);
const note = (text) => make("p", { className: "empty", textContent: text });

async function open() {
  await settled();
  byId("messages").replaceChildren();
  byId("picker").hidden = false;
  byId("picker").scrollIntoView();
  byId("picture").focus({ preventScroll: true });
  takePicture();
}

async function takePicture() {
  const [frame, request] = [byId("picture"), byId("summary").dataset.request];
  if (!request || shownFor === request) return;
  shownFor = request;
  byId("picked").reset();
  byId("pop-up").hidden = true;
  frame.replaceChildren(note("Opening the page in a browser…"));
  const picture = await post("/add/picture").catch((error) => ({ error: error.message }));
  const sheet = picture.error ? note(`There is no picture. ${picture.error} You can type a value instead.`) : await drawn(picture);
  if (shownFor !== request) return;
  frame.replaceChildren(sheet);
  if (picture.is_cut) frame.append(note("The page goes on. For a value further down, type it."));
  if (picture.had_pop_up) offerButtons(Object.entries(picture.buttons));
}

function offerButtons(buttons) {
  const more = buttons.length ? " If values are missing, they may need one of its buttons pressed first:" : "";
  byId("pop-up").replaceChildren(
    make("p", { className: "muted", textContent: `A pop-up was closed for this picture.${more}` }),
    ...buttons.map(([label, value]) => make("button", { name: "button", value, textContent: label })),
  );
  byId("pop-up").hidden = false;
}

// On a canvas, since the security policy allows no image that is not a file of the dashboard's.
async function drawn({ jpeg, spots }) {
  const bytes = Uint8Array.from(atob(jpeg), (character) => character.charCodeAt(0));
  const image = await createImageBitmap(new Blob([bytes]));
  const view = viewOf(spots, image);
  const canvas = make("canvas", { width: view.width, height: view.height });
  canvas.getContext("2d").drawImage(image, -view.left, 0);
  const sheet = make("div");
  sheet.style.setProperty("--width", `${view.width}px`);
  sheet.append(canvas, ...spots.map((spot) => buttonFor(spot, view)));
  return sheet;
}

// Without the margins that have no text, so that a small screen shows the rest larger.
function viewOf(spots, image) {
  if (!spots.length) return { left: 0, width: image.width, height: image.height };
  const left = Math.max(0, Math.min(...spots.map((spot) => spot.left)) - MARGIN);
  const right = Math.min(image.width, Math.max(...spots.map((spot) => spot.left + spot.width)) + MARGIN);
  const height = Math.min(image.height, Math.max(...spots.map((spot) => spot.top + spot.height)) + MARGIN);
  return { left, width: right - left, height };
}

function buttonFor(spot, view) {
  const { text, top, width, height } = spot;
  const left = spot.left - view.left;
  const button = make("button", { type: "button", title: text, ariaLabel: text });
  const share = (length, whole) => `${(100 * length) / whole}%`;
  Object.assign(button.style, {
    left: share(left, view.width),
    top: share(top, view.height),
    width: share(Math.min(width, view.width - left), view.width),
    height: share(Math.min(height, view.height - top), view.height),
  });
  button.addEventListener("click", () => choose(spot, button));
  return button;
}

// A click on a price most likely corrects the price. Anything else gets a name that is free.
function nameFor(spot) {
  if (spot.name === "price") return spot.name;
  const taken = fieldNames();
  const stem = spot.name || (taken.includes("name") || taken.includes("title") ? "detail" : "name");
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = `${stem}_${number}`;
  return name;
}

function choose(spot, button) {
  const form = byId("picked");
  form.reset();
  button.ariaCurrent = "true";
  form.hidden = false;
  form.elements.value.value = spot.text;
  form.elements.clicked.value = spot.element;
  form.elements.field.value = nameFor(spot);
  form.elements.field.focus();
  form.elements.field.select();
  sayIfReplacing(form);
  showValue();
}

async function showValue() {
  const [form, shown, own] = [byId("picked"), byId("picked-value"), (asked = Symbol())];
  shown.replaceChildren(`Finding “${form.elements.value.value}”…`);
  const fields = Object.fromEntries(new FormData(form));
  const { values, error } = await post("/add/pick", fields).catch((failure) => ({ error: failure.message }));
  if (asked !== own) return;
  if (error) shown.replaceChildren(make("span", { className: "bad", textContent: error }));
  else shown.replaceChildren("It will watch ", make("b", { textContent: values }));
}

function sayIfReplacing(form) {
  const [button, name] = [form.querySelector("[data-adds]"), form.elements.field.value.trim()];
  button.textContent = fieldNames().includes(name) ? `Replace the present ${name}` : button.dataset.adds;
}

async function close() {
  await settled();
  const form = byId("picked");
  // A click that cannot be used must not keep the picture open.
  if (!form.hidden && !(form.checkValidity() && (await submit(form)))) form.reset();
  byId("picker").hidden = true;
  byId("pick")?.focus();
}

function zoom(button) {
  const frame = byId("picture");
  const middle = (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight;
  button.ariaPressed = String(frame.classList.toggle("zoomed"));
  frame.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, middle * frame.scrollHeight - frame.clientHeight / 2);
  frame.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
}

document.addEventListener("draft-shown", () => byId("picker").hidden || takePicture());

document.addEventListener("reset", ({ target: form }) => {
  const button = form.querySelector("[data-adds]");
  if (button) button.textContent = button.dataset.adds;
  if (form.id !== "picked") return;
  clearTimeout(naming);
  asked = null;
  const chosen = byId("picture").querySelector("[aria-current]");
  if (form.contains(document.activeElement)) chosen?.focus({ preventScroll: true });
  chosen?.removeAttribute("aria-current");
  form.hidden = true;
});

document.addEventListener("input", ({ target }) => {
  if (target.name !== "field") return;
  sayIfReplacing(target.form);
  clearTimeout(naming);
  if (target.id === "picked-name" && target.value.trim()) naming = setTimeout(showValue, PAUSE_MS);
});

document.addEventListener("click", ({ target }) => {
  if (target.id === "pick") open();
  else if (target.id === "close-picker") close();
  else if (target.id === "zoom") zoom(target);
  else if (target.id === "unpick") byId("picked").reset();
  else if (target.id === "retake") {
    shownFor = null;
    takePicture();
  }
});

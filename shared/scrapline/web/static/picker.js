// A screenshot with a button over each text. The page's own markup never gets here.
const byId = (id) => document.getElementById(id);
const PRICE = /[€$£¥₹].{0,2}\d|\d.{0,2}([€$£¥₹]|kr\b|[A-Z]{3}\b)|^\d+[.,]\d\d$/;

let shownFor = null;

export async function showPicture(fetchPicture) {
  const [frame, address] = [byId("picture"), byId("url").value];
  byId("picker").hidden = false;
  byId("picker").scrollIntoView();
  frame.focus({ preventScroll: true });
  if (shownFor === address) return;
  frame.replaceChildren(note("Opening the page in a browser…"));
  const picture = await fetchPicture().catch((error) => ({ error: error.message }));
  if (picture.error) return frame.replaceChildren(note(`There is no picture. ${picture.error.replaceAll("`", "")}`));
  frame.replaceChildren(await drawn(picture));
  if (picture.is_cut) frame.append(note("The page goes on. For a value further down, type it."));
  shownFor = address;
}

function note(text) {
  return Object.assign(document.createElement("p"), { className: "empty", textContent: text });
}

// On a canvas, since the security policy allows no image that is not a file of the dashboard's.
async function drawn({ jpeg, spots }) {
  const bytes = Uint8Array.from(atob(jpeg), (character) => character.charCodeAt(0));
  const image = await createImageBitmap(new Blob([bytes]));
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  canvas.getContext("2d").drawImage(image, 0, 0);
  const sheet = document.createElement("div");
  sheet.append(canvas, ...spots.map((spot) => buttonFor(spot, image)));
  return sheet;
}

function buttonFor({ text, left, top, width, height }, image) {
  const button = Object.assign(document.createElement("button"), { type: "button", title: text, ariaLabel: text });
  const share = (length, whole) => `${(100 * length) / whole}%`;
  Object.assign(button.style, {
    left: share(left, image.width),
    top: share(top, image.height),
    width: share(Math.min(width, image.width - left), image.width),
    height: share(Math.min(height, image.height - top), image.height),
  });
  button.addEventListener("click", () => choose(text));
  return button;
}

function choose(text) {
  const taken = [...document.querySelectorAll("#fields [name=field]")].map((button) => button.value);
  const guess = PRICE.test(text) ? "price" : "name";
  byId("picked-value").value = text;
  byId("picked-name").value = taken.includes(guess) ? "" : guess;
  byId("picked-name").focus({ preventScroll: true });
  byId("picked-name").select();
}

document.addEventListener("click", (event) => {
  if (event.target.id !== "close-picker") return;
  byId("picker").hidden = true;
  byId("pick").focus();
});

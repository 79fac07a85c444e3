// The inbox's keys and links.
import { $ } from "./fragments.js";
import * as list from "./list.js";
import "./notifications.js";
import * as pane from "./pane.js";

// Anywhere in the answer's form counts, or a word typed on a radio button could reject the review.
const TYPING = 'textarea, select, input:not([type="checkbox"]), #editor > div *';

function move(direction) {
  const row = list.neighbour(direction);
  if (row) pane.open(row.dataset.review);
  else if (direction > 0 && !$("#scroller :checked")) $("#next-page")?.click();
}

/** A key presses only a button that the reader could click. Pressed too soon, it starts the wait again. */
function press(button, event) {
  if ($("#guard")?.disabled) pane.settle();
  else if (!event.repeat && button?.checkVisibility()) button.click();
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  e: pane.edit,
  m: () => $("#comment")?.focus(),
  x: () => $(".row:has([aria-current]) input")?.click(),
  c: (event) => event.repeat || $('[data-key="c"]')?.click(),
  "/": () => $("#search").focus(),
  "?": () => $("#keys").showModal(),
  ...Object.fromEntries([..."arf"].map((key) => [key, (event) => press($(`[data-key="${key}"]`), event)])),
};

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.altKey || $("dialog[open]")) return;
  if (event.ctrlKey || event.metaKey) {
    if (event.key === "Enter") press($('#buttons [value="answer"]'), event);
  } else if (event.target.matches(TYPING)) {
    if (event.key === "Escape") event.target.blur();
  } else if (Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key](event);
  }
});

$("#show-keys").addEventListener("click", KEYS["?"]);

$("#scroller").addEventListener("click", (event) => {
  const row = event.target.closest(".row > a")?.parentNode;
  if (!row || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  pane.open(row.dataset.review);
});

let shownQuery = location.search;
$("#filters").addEventListener("input", () => (shownQuery = null));
addEventListener("popstate", () => {
  const id = location.pathname.match(/^\/reviews\/([^/]+)\/$/)?.[1];
  if (location.hash) return;
  if (id && location.search === shownQuery) pane.open(id, { remember: false });
  else location.reload();
});

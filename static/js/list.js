// The list of reviews: kept current, without moving what the reader is looking at or pointing to.
import { $, $$, coalesced, followFilters, load, morph, parse, pause, update } from "./fragments.js";
import { follow, listen } from "./socket.js";

const MOST_ROWS = 150, MOST_SELECTED = 100, DONE = ".gone, :has(.voted)";
const scroller = $("#scroller");
let selected = $("#pane").dataset.review;
let untidy; // The server's latest list, while ours differs from it so as to stay still.

export const rowOf = (id) => document.getElementById(`row-${id}`);
const rows = (root = scroller) => $$(".row", root);
const isInUse = () => scroller.matches(":hover") || $(":checked", scroller);

/** The nearest row after (1) or before (-1) the selected one that is still there. */
export function neighbour(direction, skipped = ".gone") {
  const all = direction > 0 ? rows() : rows().reverse();
  const beyond = all.slice(all.indexOf(rowOf(selected)) + 1);
  return beyond.find((row) => !row.matches(skipped));
}

/** Where a decision leads: on to a review that still needs this reader, or else back to one. */
export const nextToDecide = () => neighbour(1, DONE) ?? neighbour(-1, DONE);

export function select(id) {
  selected = id;
  if (untidy && !isInUse()) replace(untidy);
  mark();
  rowOf(id)?.scrollIntoView({ block: "nearest" });
}

export function strike(row) {
  row?.classList.add("gone");
  if (row) $("input", row)?.remove();
}

/** For a review that this page has closed, before the server's list says so. */
export function drop(id) {
  strike(rowOf(id));
  if (untidy) $(`#row-${id}`, untidy)?.remove();
}

function mark() {
  for (const row of rows()) $("a", row).ariaCurrent = row.dataset.review === selected ? "true" : null;
  $("#selected").textContent = `${$$(":checked", scroller).length} selected`;
}

function replace(fresh) {
  untidy = null;
  morph($("#rows"), fresh);
}

/** Whether a row that the server's list lacks sorts after its last, and so may only have been pushed off the page. */
function isBeyond({ dataset: { priority, review } }, last) {
  return last && !(priority > last.priority || (priority && priority === last.priority && review < last.review));
}

/** Rows change where they are, those that left are struck out, and new ones join at the end. */
function merge(fresh) {
  const current = new Map(rows(fresh.cloneNode(true)).map((row) => [row.id, row]));
  const last = $("#next-page", fresh) && rows(fresh).at(-1).dataset, all = rows();
  for (const row of all) {
    if (current.has(row.id)) morph(row, current.get(row.id));
    else if (!isBeyond(row, last)) strike(row);
    current.delete(row.id);
  }
  // Below the pointer and the selection, a row can go without moving either.
  const below = all.slice(all.findLastIndex((row) => row.matches(":hover, :has([aria-current])")) + 1);
  if (all.length > MOST_ROWS) for (const row of below) if (row.matches(".gone")) row.remove();
  const room = MOST_ROWS - $$(".row:not(.gone)", scroller).length;
  $("ul", scroller).append(...[...current.values()].slice(0, Math.max(0, room)));
  untidy = fresh;
}

export async function refresh(isNewSearch = false) {
  const query = location.search;
  const { ok, html } = await load(`/${query}`);
  if (ok && query === location.search) show(html, isNewSearch);
}

function show(html, isNewSearch) {
  const fresh = $("#rows", html), count = fresh.dataset.count;
  update(html, "#holds");
  $("#count").textContent = count;
  document.title = `${count && `(${count}) `}Inbox · HITL Console`;
  const place = (root) => rows(root).findIndex((row) => row.dataset.review === selected);
  const mustStayStill = rows().length && (isInUse() || place(scroller) !== place(fresh));
  if (mustStayStill && !isNewSearch) merge(fresh);
  else replace(fresh);
  mark();
  scroller.dispatchEvent(new Event("refreshed"));
}

const soon = coalesced(() => pause(100).then(refresh), 600);

listen(({ type, query, html, isListed, review }) => {
  if (type === "review.closed" && untidy && rowOf(review)?.dataset.priority) strike(rowOf(review));
  if (type === "list" && html && query === location.search) show(parse(html));
  else if (type === "resync" || (type.startsWith("review.") && !isListed)) soon();
});
follow(location.search);
scroller.addEventListener("change", mark);
scroller.addEventListener("pointerleave", () => {
  if (untidy && !rowOf(selected) && !$(":checked", scroller)) replace(untidy);
});
$("#select-all").addEventListener("click", () => {
  for (const box of $$("input", scroller).slice(0, MOST_SELECTED)) box.checked = true;
  mark();
});

followFilters($("#filters"), () => {
  for (const link of $$("#views a")) {
    const query = new URLSearchParams(location.search), view = new URL(link.href).searchParams.get("view");
    if (view) query.set("view", view);
    else query.delete("view");
    link.search = query;
  }
  $("#selection").action = `/reviews/bulk/${location.search}`;
  follow(location.search);
  return refresh(true);
});

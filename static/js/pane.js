// The selected review: showing it, keeping it current, and sending its forms.
import * as drafts from "./drafts.js";
import { $, $$, coalesced, load, update } from "./fragments.js";
import * as list from "./list.js";
import { listen, watch } from "./socket.js";
import { follow } from "./toasts.js";

const SETTLING_TIME = 400;
const prefetched = new Map();
let wanted, settling, isSending = false, edits = 0;

export const current = () => $("#pane").dataset.review;
const isStill = (pane) => pane.isConnected && wanted === pane.dataset.review;

/** Disarms the buttons until the review has been on the screen, with no deciding key pressed, for a moment. */
export function settle() {
  const guard = $("#guard"), pane = $("#pane");
  if (!guard) return;
  guard.disabled = true;
  clearTimeout(settling);
  settling = setTimeout(() => (guard.disabled = !isStill(pane)), SETTLING_TIME);
}

export async function open(id, { remember = true } = {}) {
  const address = `/reviews/${id}/${location.search}`;
  wanted = id;
  settle();
  list.select(id);
  const { ok, html } = await (prefetched.get(id) ?? load(address));
  prefetched.delete(id);
  if (wanted !== id) return;
  if (!ok) return location.assign(address);
  $("#pane").replaceWith(html);
  if (remember) history.pushState(null, "", address);
  scrollTo(0, 0);
  $("#heading")?.focus({ preventScroll: true });
  settle();
  begin();
}

export function edit() {
  const editor = $("#editor");
  if (!editor) return;
  editor.open = true;
  $('.card-body :is(#deferred, textarea, select, input:not([type="hidden"]))', editor)?.focus();
  editor.scrollIntoView({ block: "nearest" });
}

function begin() {
  const { review, thread } = $("#pane").dataset;
  wanted = review;
  // The reply to this brings a refresh, which covers whatever has happened since the review was fetched.
  watch("pane", thread);
  const draft = drafts.recall(review);
  if (draft && $("#comment") && !$("#refusal *")) redraw(draft);
  prefetch();
}

function prefetch() {
  const next = list.neighbour(1)?.dataset.review;
  if (!next || !current() || prefetched.has(next)) return;
  prefetched.clear();
  prefetched.set(next, load(`/reviews/${next}/${location.search}`));
}

const refresh = coalesced(async () => {
  const pane = $("#pane"), query = new URLSearchParams(location.search);
  if (!current()) return;
  query.set("state", $("#state").dataset.version);
  const { ok, html } = await load(`/reviews/${current()}/?${query}`, "live");
  if (!ok || !isStill(pane)) return;
  // It has left this reader's queues.
  if (!$("#pane", html).dataset.review) return pane.replaceWith(html);
  update(html, "[data-live]");
}, 150);

function fields(wish) {
  const all = new URLSearchParams(new FormData($("#decision")));
  if (wish) all.set("do", wish);
  return all;
}

const saveDraft = () => drafts.save(current(), fields($("#editor")?.open ? "preview" : "restore"));

function post(form, body) {
  body.set("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
  return load(form.action, "form", body);
}

/** Has the server draw the form again from these fields. A reply that typing or sending has overtaken is dropped. */
async function redraw(body, regions = "[data-form]") {
  const pane = $("#pane"), before = edits;
  const { ok, html } = await post($("#decision"), new URLSearchParams(body));
  if (!ok || !isStill(pane) || before !== edits) return;
  update(html, regions, { keepOpen: false });
  for (const control of $$("#editor .field > [aria-describedby]")) {
    control.ariaInvalid = $(".error", control.parentNode).textContent ? "true" : null;
  }
}

const preview = coalesced(() => $("#editor") && redraw(fields("preview"), "[data-preview]"), 120);
const renewClaim = coalesced(() => $("[data-held]") && post($("[data-held]"), new URLSearchParams({ do: "renew" })), 60_000);

function complain({ status, html }) {
  const unsure = "The console did not confirm that. Nothing you typed is lost, and it is safe to try again.";
  const notice = Object.assign(document.createElement("p"), { className: "notice bad" });
  notice.textContent = (status < 500 && $("#refusal", html)?.textContent) || unsure;
  $("#refusal").replaceChildren(notice);
}

async function send(form, button) {
  const pane = $("#pane"), { review, thread } = pane.dataset;
  const reply = await post(form, new URLSearchParams(new FormData(form, button)));
  edits++;
  const needsOthers = reply.status === 202, isDone = needsOthers || reply.status === 204;
  if (isDone && button.name === "verdict") {
    drafts.forget(review);
    if (!needsOthers) list.drop(review);
    // A stop takes other reviews with it, and the next one must not be one of those. A vote marks its row.
    // After a page's last row comes the one that now moves up.
    if (needsOthers || "endsOthers" in button.dataset || ($("#next-page") && !list.neighbour(1))) await list.refresh();
    const next = isStill(pane) && list.nextToDecide();
    if (next || !isStill(pane)) follow(review, thread);
    if (next) return void open(next.dataset.review);
    if (needsOthers && isStill(pane)) return void open(review, { remember: false });
    $("#editor", pane)?.remove();
  }
  if (!isStill(pane)) return;
  if (isDone) {
    $("#refusal").replaceChildren();
    if (form === $("#decision")) $("#comment").value = "";
    if (button.value === "comment") saveDraft();
  } else if ($("#pane", reply.html)) {
    update(reply.html, "[data-form]", { keepOpen: false });
    $('#decision [aria-invalid="true"]')?.focus();
    // A refusal may have brought someone else's edit, which a second press must not approve unread.
    if ($("#agreement[data-form]", reply.html)) {
      $("#proposed").scrollIntoView({ block: "nearest" });
      settle();
    }
  } else complain(reply);
}

async function rearrange(wish) {
  await redraw(fields(wish));
  saveDraft();
  const [verb, name] = wish.split(" ");
  const added = verb === "add" && $$(`#editor .item:has(> [name="${name}"])`).at(-1);
  if (added) $(".field > [id]", added)?.focus();
}

document.addEventListener("submit", async (event) => {
  const form = event.target, button = event.submitter;
  if (!form.closest("#pane")) return;
  event.preventDefault();
  if (isSending) return;
  isSending = true;
  edits++;
  try {
    const onlyRearranges = form === $("#decision") && button.name === "do" && button.value !== "comment";
    await (onlyRearranges ? rearrange(button.value) : send(form, button));
  } finally {
    isSending = false;
    if (wanted === current()) refresh();
  }
});

document.addEventListener("input", ({ target }) => {
  if (!target.closest("#decision")) return;
  edits++;
  saveDraft();
  if ($("#editor")?.open) preview();
});
document.addEventListener("toggle", async ({ target }) => {
  if (target.id !== "editor") return;
  if (target.open && $("#deferred")) await redraw(fields("preview")).then(edit);
  else if (drafts.recall(current())) saveDraft();
}, true);
for (const activity of ["keydown", "pointerdown", "wheel"]) {
  document.addEventListener(activity, () => $("[data-held]") && renewClaim(), { passive: true });
}

listen(({ type, review }) => {
  if (type === "resync") prefetched.clear();
  else prefetched.delete(review);
  // Sending ends in a refresh of its own, and should not have to share the server with this one.
  if (isSending) return;
  if (review === current() || ["thread.updated", "watching", "resync"].includes(type)) refresh();
});
$("#scroller").addEventListener("refreshed", prefetch);

if (current()) begin();

// A toast follows each decision to its real outcome.
import { $, coalesced, load } from "./fragments.js";
import { listen, watch } from "./socket.js";

const MOST_SHOWN = 2, LINGER = 8000;
const followed = new Map();

function show(toast) {
  const toasts = $("#toasts");
  toasts.append(toast);
  // A failure outlasts the good news that follows it.
  for (const old of [...toasts.children].filter((each) => !$(".bad", each)).slice(0, -MOST_SHOWN)) old.remove();
}

function dismissLater(toast) {
  const delay = $(".bad", toast) ? 4 * LINGER : LINGER;
  setTimeout(() => (toast.matches(":focus-within, :hover") ? dismissLater(toast) : toast.remove()), delay);
}

export function follow(review, thread) {
  const toast = document.createElement("div");
  const refresh = coalesced(async () => {
    const { ok, html } = await load(`/reviews/${review}/outcome/`);
    if (!ok || !followed.has(review)) return;
    const isFirst = !toast.firstChild;
    toast.replaceChildren(html);
    if (isFirst || $(".bad, .warn", toast)) show(toast);
    if ($("[data-final]", toast)) {
      followed.delete(review);
      watch(review, null);
      dismissLater(toast);
    }
  }, 150);
  followed.set(review, refresh);
  watch(review, thread);
  refresh();
}

listen(({ type }) => {
  if (["thread.updated", "watching", "resync"].includes(type)) for (const refresh of followed.values()) refresh();
});

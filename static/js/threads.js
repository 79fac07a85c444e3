// Keeps the list of threads, or one thread's page, current.
import { $, coalesced, followFilters, load, update } from "./fragments.js";
import { listen, watch } from "./socket.js";

const thread = $("[data-thread]")?.dataset.thread;

async function refresh(regions = "[data-live]") {
  const query = location.search;
  const { ok, html } = await load(location.pathname + query);
  if (ok && query === location.search) update(html, regions);
}

if (thread) {
  const soon = coalesced(refresh, 300);
  watch("page", thread);
  listen(({ type }) => type.startsWith("review.") || soon());
} else {
  const eventually = coalesced(refresh, 5000);
  followFilters($("#filters"), refresh);
  // New rows come in at the top, so none comes while the reader points at the list.
  listen(() => $("#threads").matches(":hover") || eventually());
  listen(({ type }) => type === "resync" && refresh("#holds"));
}

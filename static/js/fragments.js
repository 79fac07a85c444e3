// Fetching parts of pages, and putting them in place.
import { Idiomorph } from "../vendor/idiomorph-0.8.0/idiomorph.esm.js";
import { localise } from "./times.js";

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Resolves to the reply's status and its HTML. With a body, it posts. Status 0 means no connection. */
export async function load(url, part = "all", body = undefined) {
  let text = "", status = 0;
  try {
    const reply = await fetch(url, { method: body ? "POST" : "GET", body, headers: { "X-Fragment": part } });
    // Only a session that has ended is redirected. The reload leads to the login and back.
    if (reply.redirected) location.reload();
    else [text, status] = [await reply.text(), reply.status];
  } catch {}
  return { status, ok: status >= 200 && status < 300, html: parse(text) };
}

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  localise(template.content);
  return template.content;
}

export function morph(old, fresh, { keepOpen = true } = {}) {
  // What the reader has opened or ticked is theirs.
  const isTheirs = (name, element) => keepOpen && (name === "open" || name === "checked" || element.matches("option"));
  Idiomorph.morph(old, fresh, { callbacks: { beforeAttributeUpdated: (name, element) => !isTheirs(name, element) } });
}

/** Updates each region that `html` has a new version of. */
export function update(html, selector, options) {
  for (const fresh of $$(selector, html)) {
    const old = document.getElementById(fresh.id);
    if (old && (!fresh.dataset.version || fresh.dataset.version !== old.dataset.version)) morph(old, fresh, options);
  }
}

/** Runs `work` at once, and then at most once in each `gap` milliseconds, however often it is called. */
export function coalesced(work, gap) {
  let isBusy = false, isWanted = false;
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work();
        await pause(gap);
      }
    } finally {
      isBusy = false;
    }
  };
}

/** Keeps a filter form's fields in the address, and calls `changed` as they change. */
export function followFilters(form, changed) {
  const apply = coalesced(() => {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", location.pathname + (query.size ? `?${query}` : ""));
    return changed();
  }, 200);
  form.addEventListener("input", apply);
  // A quick reader may have changed a field before this script arrived.
  const asked = new URLSearchParams(location.search);
  if ([...new FormData(form)].some(([name, value]) => value && value !== asked.get(name))) apply();
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    document.activeElement.blur();
  });
}

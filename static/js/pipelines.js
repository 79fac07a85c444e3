// Keeps each pipeline's hold current.
import { coalesced, load, update } from "./fragments.js";
import { listen } from "./socket.js";

const refresh = coalesced(async () => update((await load("/pipelines/")).html, "[data-live]"), 300);
listen(({ type }) => type === "resync" && refresh());

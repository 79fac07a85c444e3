// The page's one socket. It reconnects by itself, and says so while it is away.
const LOGGED_OUT = 4401;
const listeners = [];
const watched = new Map();
let socket, list, failures = 0;

/** Besides the server's messages, a listener gets "resync" whenever it may have missed one. */
export const listen = (listener) => listeners.push(listener);

/** Asks for news of a thread, in place of the one last asked for under this name. */
export function watch(name, thread) {
  watched.delete(name);
  if (!thread) return;
  watched.set(name, thread);
  if (socket.readyState === WebSocket.OPEN) sendWatched();
}

/** Asks to be sent the inbox's list, for this query, whenever reviews change. */
export function follow(query) {
  list = query;
  if (socket.readyState === WebSocket.OPEN) sendWatched();
}

const sendWatched = () => socket.send(JSON.stringify({ watch: [...watched.values()].slice(-50), list }));

function say(state) {
  const badge = document.getElementById("connection");
  badge.dataset.state = state;
  badge.hidden = state === "live";
  badge.textContent = badge.hidden ? "" : "Offline. Reconnecting…";
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/reviews/`);
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "ready") {
      failures = 0;
      message.type = "resync";
      say("live");
      if (watched.size || list !== undefined) sendWatched();
    }
    const news = (message.news ?? []).map((notice) => ({ ...notice, isListed: Boolean(message.html) }));
    for (const each of [...news, message]) for (const listener of listeners) listener(each);
  };
  socket.onclose = ({ code }) => {
    if (code === LOGGED_OUT) return location.reload();
    say("lost");
    // Spread out, so that a restart does not bring every page back in the same instant.
    setTimeout(connect, Math.min(300 * 2 ** failures++, 5000) * (0.5 + Math.random()));
  };
}

connect();
// Claims expire and deadlines pass without a notice, and a dead connection shows only when it is used.
setInterval(() => {
  if (socket.readyState === WebSocket.OPEN) sendWatched();
  for (const listener of listeners) listener({ type: "resync" });
}, 60_000);

// Desktop notifications of new reviews, for those who turn them on.
import { $, coalesced } from "./fragments.js";
import { listen } from "./socket.js";

const button = $("#notify");
const isOn = () => Boolean(window.Notification?.permission === "granted" && localStorage.notify);
let arrived = 0;

button.hidden = !window.Notification;
button.ariaPressed = isOn();
button.addEventListener("click", async () => {
  localStorage.notify = !isOn() && (await Notification.requestPermission()) === "granted" ? "on" : "";
  button.ariaPressed = isOn();
});

// It names no review, since a locked screen shows notifications to anyone. The tag makes each replace the last.
const notify = coalesced(() => {
  if (!arrived) return;
  const body = arrived === 1 ? "A new review is waiting." : `${arrived} new reviews are waiting.`;
  new Notification("HITL Console", { body, tag: "reviews" }).onclick = () => focus();
}, 5000);

addEventListener("focus", () => (arrived = 0));
listen(({ type }) => {
  if (type !== "review.opened" || !isOn() || document.hasFocus()) return;
  arrived++;
  notify();
});

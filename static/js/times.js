// Shows each <time> in the reader's zone. With data-relative, it shows the distance from now and keeps it current.
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });

function distance(date) {
  const seconds = (date - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? relative.format(Math.round(seconds / size), unit) : "now";
}

export function localise(root = document) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const date = new Date(time.dateTime);
    time.title = exact.format(date);
    time.textContent = "relative" in time.dataset ? distance(date) : time.title;
  }
}

localise();
setInterval(localise, 30_000);

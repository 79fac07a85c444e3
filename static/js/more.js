// Loads, in its place, a part of a large value that the page left for later.
document.addEventListener("click", async (event) => {
  const link = event.target.closest('a.more[href^="/values/"]');
  if (!link) return;
  event.preventDefault();
  link.ariaBusy = "true";
  try {
    const html = await (await fetch(link.href)).text();
    const parts = [...new DOMParser().parseFromString(html, "text/html").getElementById("part").children];
    link.replaceWith(...parts);
    parts[0].tabIndex = -1;
    parts[0].focus({ preventScroll: true });
  } catch {
    location.assign(link.href);
  }
});

// Numbers the policy's lines, goes to the one with a fault, and asks before a draft is left behind.
const text = document.getElementById("text"), gutter = document.getElementById("gutter");
let isUnsaved = "unsaved" in text.dataset;

function number() {
  const lines = text.value.split("\n");
  text.rows = lines.length + 1;
  gutter.replaceChildren(...lines.map((_, index) => Object.assign(document.createElement("div"), { textContent: index + 1 })));
  return lines;
}

const lines = number(), faulty = text.dataset.line - 1;
if (faulty in lines) {
  const start = lines.slice(0, faulty).reduce((length, line) => length + line.length + 1, 0);
  gutter.children[faulty].className = "bad";
  gutter.children[faulty].scrollIntoView({ block: "nearest" });
  text.focus({ preventScroll: true });
  text.setSelectionRange(start, start);
}

text.addEventListener("input", () => {
  isUnsaved = true;
  number();
});
text.form.addEventListener("submit", () => (isUnsaved = false));
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());

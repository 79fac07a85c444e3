// <graph-diagram data-graph="…"> draws a pipeline. With data-across, it runs from left to right.
import { Graph, layout } from "../vendor/dagre-3.1.5/dagre.esm.js";

const TONES = { done: "info", waiting: "warn", failed: "bad" };
const ENDS = new Map([["__start__", "start"], ["__end__", "end"]]);
const CHARACTER_WIDTH = 7.3;
let drawings = 0;

function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

function laidOut({ nodes, edges }, isAcross) {
  const graph = new Graph().setGraph({ rankdir: isAcross ? "LR" : "TB", nodesep: 18, ranksep: 32, marginx: 2, marginy: 2 });
  const ids = new Map(nodes.map(([name], index) => [name, `n${index}`]));
  for (const [name, state] of nodes) {
    const text = ENDS.get(name) ?? name;
    graph.setNode(ids.get(name), { name, text, state, width: text.length * CHARACTER_WIDTH + 24, height: 28 });
  }
  for (const edge of edges) {
    const room = edge.label ? { width: `${edge.label}`.length * 6, height: 12 } : {};
    graph.setEdge(ids.get(edge.source), ids.get(edge.target), { ...edge, ...room });
  }
  layout(graph);
  return graph;
}

/** Dagre's own measure leaves out an edge that bends round the nodes. */
function extent(graph) {
  const points = graph.edges().flatMap((edge) => graph.edge(edge).points), { width, height } = graph.graph();
  return { width: Math.max(width, ...points.map(({ x }) => x + 2)), height: Math.max(height, ...points.map(({ y }) => y + 2)) };
}

/** A smooth line that bends at the inner points. */
function curve([first, ...rest]) {
  const last = rest.pop();
  const bends = rest.map(({ x, y }, index) => {
    const next = rest[index + 1], to = next ? [(x + next.x) / 2, (y + next.y) / 2] : [last.x, last.y];
    return `Q${x},${y} ${to}`;
  });
  return `M${first.x},${first.y} ${bends.join(" ") || `L${last.x},${last.y}`}`;
}

function drawEdge({ points, conditional, taken, label, x, y }, arrow) {
  const classes = `edge ${conditional ? "conditional" : ""} ${taken ? "taken" : ""}`;
  const line = svg("path", { class: classes, d: curve(points), "marker-end": `url(#${arrow})` });
  return label ? [line, svg("text", { class: "label", x, y }, `${label}`)] : [line];
}

function drawNode({ name, text, state, x, y, width, height }) {
  const box = svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: ENDS.has(name) ? height / 2 : 6 });
  return svg("g", { class: TONES[state] ?? "", "data-node": name, "data-state": state }, box, svg("text", { x, y }, text));
}

customElements.define("graph-diagram", class extends HTMLElement {
  static observedAttributes = ["data-graph"];

  attributeChangedCallback() {
    // After the morph that changed the attribute, which goes on to empty this element.
    queueMicrotask(() => this.draw());
  }

  draw() {
    const graph = laidOut(JSON.parse(this.dataset.graph), "across" in this.dataset), arrow = `arrow-${drawings++}`;
    const nodes = graph.nodes().map((id) => graph.node(id)), { width, height } = extent(graph);
    const words = nodes.map(({ text, state }) => (state ? `${text} (${state})` : text)).join(", ");
    const tip = { id: arrow, viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto", markerUnits: "userSpaceOnUse" };
    this.tabIndex = 0;
    this.replaceChildren(svg(
      "svg", { width, height, role: "img", "aria-label": `Graph: ${words}` },
      svg("marker", tip, svg("path", { d: "M0,0 L8,4 L0,8z" })),
      ...graph.edges().flatMap((edge) => drawEdge(graph.edge(edge), arrow)),
      ...nodes.map(drawNode),
    ));
  }
});

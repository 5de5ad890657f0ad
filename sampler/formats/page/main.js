// main.js: the controls and keys change the view, and the whole page follows from the view.
/* global comparison, picks, pickFor, readAddress, writeAddress, labelStacks, growTree, findZoom, zoomTo, zoomToCallers */
/* global zoomWhenUninverted, searchZoom, nodeOfMatch, mayBeSlow, graph, element, isolated, percent, fillHeader, showPick */
/* global showControls, showEmpty, describe, showLegend */

let view, labelled, tree, zoom, found;
let described; // the node in the footer
let matchNumber = -1; // of the match that the search last went to
let isTyping = false; // the newest entry of the history came from typing in the search field

const isSearchHeldBack = () => !view.isOwnSearch && mayBeSlow(view.search);

function showInFooter(node) {
  if (node !== described) describe(described = node);
}

function select(node, isJump) {
  if (!node) return;
  showInFooter(node);
  graph.show(zoom.nodes, found.isMatching, node);
  graph.revealSelected(isJump);
}

function showMatches() {
  const isZoomed = zoom.nodes[0] !== tree.root;
  const whole = zoom.nodes.reduce((sum, node) => sum + node.width, 0);
  const share = `${percent(found.width, whole)} of ${isZoomed ? "the zoom's samples" : "samples"} match`;
  const text = found.width ? share : `No match${isZoomed ? " in the zoom" : ""}`;
  element("matches").textContent = view.search && text;
  element("match-number").textContent = isSearchHeldBack() ? "Enter runs it as a regular expression" :
    found.matches.length > 1 && matchNumber >= 0 ? `${matchNumber + 1} of ${found.matches.length}; Enter for the next` : "";
}

function goToMatch(direction) {
  const { length } = found.matches;
  if (!length) return;
  matchNumber = (Math.max(matchNumber + direction, -1) + length) % length;
  select(nodeOfMatch(tree, found.matches[matchNumber]), true);
  showMatches();
}

function showNotice() {
  const missing = zoom.missing ? ["The zoom stops short: this view has no ", isolated(zoom.missing.name), " there."] : [];
  element("notice").replaceChildren(...pickFor(view) ? missing : ["This profile lacks the process or thread of the address."]);
}

// Works out again only what depends on a part of the view that has changed.
function show(wanted) {
  const old = view;
  view = { ...wanted, base: wanted.base && Boolean(comparison), lines: wanted.lines && !comparison };
  const differs = (...keys) => !old || keys.some(key => JSON.stringify(old[key]) !== JSON.stringify(view[key]));
  const pick = pickFor(view) || picks[0];
  const hasNewLabels = differs("process", "thread", "python", "lines");
  const hasNewTree = hasNewLabels || differs("invert", "base") || view.invert && differs("zoom");
  const hasNewZoom = hasNewTree || differs("zoom", "callers");
  const hasNewSearch = differs("search") || differs("isOwnSearch") && mayBeSlow(view.search);
  if (hasNewLabels) labelled = labelStacks(view, pick);
  if (hasNewTree) tree = growTree(labelled, view);
  if (hasNewZoom) zoom = findZoom(tree, view);
  if (hasNewZoom || hasNewSearch) {
    found = searchZoom(tree, zoom.nodes, view.search, !isSearchHeldBack());
    matchNumber = -1;
  }
  showPick(pick);
  showControls(view, pick);
  showEmpty(tree.root, view);
  showNotice();
  showLegend(tree);
  showMatches();
  select(hasNewZoom || hasNewSearch && view.search ? zoom.nodes[0] : graph.selected, true);
  if (hasNewSearch) goToMatch(1);
}

// A run of typing makes one entry in the history.
function change(changes, isTyped = false) {
  show({ ...view, ...changes });
  writeAddress(view, isTyped && isTyping);
  isTyping = isTyped;
}

function followAddress() {
  isTyping = false;
  show(readAddress());
}

function zoomIn(node) {
  if (!node) return;
  change(zoomTo(node, view));
  if (zoom.nodes.includes(node)) select(node, false);
}

function showCallers() {
  if (element("callers").hidden) return;
  change(zoomToCallers(described, view));
  graph.canvas.focus();
}

const KEYS = new Map([
  ["ArrowUp", () => select(graph.selected.parent, false)],
  ["ArrowDown", () => select(graph.shownChildren(graph.selected)[0], false)],
  ["ArrowLeft", () => select(graph.neighbour(-1), false)],
  ["ArrowRight", () => select(graph.neighbour(1), false)],
  ["Enter", () => zoomIn(graph.selected)],
  ["Backspace", () => zoomIn(zoom.nodes[0].parent)],
  ["Escape", () => zoomIn(tree.root)],
  ["c", showCallers],
  ["n", () => goToMatch(1)],
  ["N", () => goToMatch(-1)],
  ["/", () => element("search").select()],
]);

const SEARCH_KEYS = new Map([
  ["Enter", event => isSearchHeldBack() ? change({ isOwnSearch: true }) : goToMatch(event.shiftKey ? -1 : 1)],
  ["ArrowDown", () => graph.canvas.focus()],
]);

// The picker and the buttons keep the keys that work them.
function actionFor({ key, target }) {
  if (target === element("search")) return SEARCH_KEYS.get(key);
  if (target.tagName === "SELECT" && key !== "/" && key !== "Escape") return undefined;
  return target.tagName === "BUTTON" && key === "Enter" ? undefined : KEYS.get(key);
}

function handleKey(event) {
  const action = !event.ctrlKey && !event.altKey && !event.metaKey && !event.isComposing && actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (event.key.startsWith("Arrow")) graph.canvas.focus();
  action(event);
}

function listen() {
  const on = (id, type, handle) => element(id).addEventListener(type, handle);
  const onSwitch = (id, changesFor) => on(id, "change", () => change(changesFor(element(id).checked)));
  onSwitch("python-only", python => ({ python }));
  onSwitch("invert", invert => ({ invert, ...invert ? { callers: [] } : zoomWhenUninverted(zoom.nodes[0], view) }));
  onSwitch("lines", lines => ({ lines }));
  onSwitch("base", base => ({ base }));
  onSwitch("dark", dark => ({ dark }));
  on("thread", "change", () => {
    const { process, thread } = picks[element("thread").selectedIndex];
    change({ process, thread });
  });
  on("search", "input", () => change({ search: element("search").value, isOwnSearch: true }, true));
  on("reset", "click", () => zoomIn(tree.root));
  on("callers", "click", showCallers);
  on("graph", "click", event => zoomIn(graph.nodeAt(event)));
  // The footer returns to the selected frame, if the user has chosen one, and otherwise keeps what it has.
  const restingNode = () => graph.selected.parent ? graph.selected : described;
  on("graph", "mousemove", event => showInFooter(graph.nodeAt(event) || restingNode()));
  on("graph", "mouseleave", () => showInFooter(restingNode()));
  for (const type of ["focus", "blur"]) on("graph", type, () => graph.draw());
  on("view", "scroll", () => graph.draw());
  document.addEventListener("keydown", handleKey);
  window.addEventListener("popstate", followAddress);
  window.addEventListener("resize", () => element("footer").style.removeProperty("--tallest"));
  new ResizeObserver(() => graph.layOut()).observe(graph.pane);
}

fillHeader();
followAddress();
listen();

// Only boxes that are wide enough to see are built, and only the rows on the screen are drawn.
"use strict";

const ROW = 19;
const PADDING = 4;
const NARROWEST_BOX = 0.4;
const NARROWEST_LABEL = 24;
const MATCH_HUE = 318;
const FONT = "12px system-ui, sans-serif";

const element = id => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
// A native function's origin is its module, and it has an entry for each source file that its lines are in.
const functions = data.functions.map(([name, origin, category, file]) => ({ name, origin, category, file }));
const allFrames = data.frames.map(([index, line, category, flags]) => ({ index, line, category, flags }));
const canvas = element("graph");
const view = element("view");

// A stack is encoded as: thread, count, depth, the number of frames shared with the previous stack, the other frames.
function decodeStacks(numbers) {
  const decoded = [];
  let previous = new Int32Array(0);
  for (let at = 0; at < numbers.length;) {
    const [thread, count, depth, shared] = numbers.slice(at, at += 4);
    const path = new Int32Array(depth);
    path.set(previous.subarray(0, shared));
    for (let level = shared; level < depth; level++) path[level] = numbers[at++];
    decoded.push({ thread, count, path });
    previous = path;
  }
  return decoded;
}

const stacks = decodeStacks(data.stacks);
let labels, root, zoomed, matching, rows;

function makeLabel(name, place, category) {
  const shade = [...name].reduce((hash, character) => (hash * 31 + character.codePointAt(0)) % 997, 0) % 7 - 3;
  return { name, place, category, shade };
}

// Gives each frame the number of its label, or -1 for a hidden frame. Frames with equal labels share a box.
function labelFrames() {
  const [pythonOnly, withLines] = [element("python-only").checked, element("lines").checked];
  const known = new Map();
  labels = [makeLabel("no Python frames", "", data.root)];
  return Int32Array.from(allFrames, frame => {
    const { name, origin, category, file } = functions[frame.index];
    if (pythonOnly && category !== data.python && category !== data.root) return -1;
    const line = withLines && frame.line ? `:${frame.flags & data.approximate ? "~" : ""}${frame.line}` : "";
    const mark = frame.flags & data.guessed ? " (guessed)" : "";
    const place = line && file ? `${origin}  ${file}${line}` : origin + line;
    const key = JSON.stringify([name, place, category, frame.category, mark]);
    if (!known.has(key)) known.set(key, labels.push(makeLabel(name + line + mark, place, frame.category)) - 1);
    return known.get(key);
  });
}

function rebuild() {
  const labelOf = labelFrames();
  const [thread, inverted] = [Number(element("thread").value), element("invert").checked];
  const chosen = stacks.filter(stack => thread < 0 || stack.thread === thread);
  const store = new Int32Array(chosen.reduce((sum, stack) => sum + stack.path.length, 0));
  let end = 0;
  const members = chosen.map(({ count, path }) => {
    const start = end;
    for (let level = 0; level < path.length; level++) {
      const label = labelOf[path[inverted ? path.length - 1 - level : level]];
      if (label >= 0) store[end++] = label;
    }
    if (end === start) store[end++] = 0;
    return { count, path: store.subarray(start, end) };
  });
  const total = members.reduce((sum, member) => sum + member.count, 0);
  root = { label: labels.push(makeLabel("all", "", data.root)) - 1, depth: 0, parent: null, total, members };
  search();
  zoom(root);
}

function childrenOf(node) {
  if (node.children) return node.children;
  const byLabel = new Map();
  for (const member of node.members) {
    if (member.path.length <= node.depth) continue;
    const label = member.path[node.depth];
    let child = byLabel.get(label);
    if (!child) byLabel.set(label, child = { label, depth: node.depth + 1, parent: node, total: 0, members: [] });
    child.total += member.count;
    child.members.push(member);
  }
  node.children = [...byLabel.values()].sort((a, b) => b.total - a.total || a.label - b.label);
  if (node !== root) node.members = null;
  return node.children;
}

function layOut() {
  const width = view.clientWidth;
  rows = [];
  for (let node = zoomed; node; node = node.parent) rows[node.depth] = [{ node, left: 0, width }];
  for (let depth = zoomed.depth; rows[depth]; depth++) {
    for (const box of rows[depth]) {
      let left = box.left;
      for (const node of childrenOf(box.node)) {
        const share = width * node.total / zoomed.total;
        if (share < NARROWEST_BOX) break;
        (rows[depth + 1] = rows[depth + 1] || []).push({ node, left, width: share });
        left += share;
      }
    }
  }
  element("sheet").style.height = `${Math.max(rows.length * ROW, view.clientHeight)}px`;
  draw();
}

function colour(category, shade, isMatch) {
  const dark = element("dark").checked;
  if (isMatch) return `hsl(${MATCH_HUE}, 85%, ${dark ? 44 : 72}%)`;
  const [, hue, saturation] = data.palette[category];
  return `hsl(${hue + 2 * shade}, ${dark ? saturation * 0.75 : saturation}%, ${(dark ? 34 : 75) + shade}%)`;
}

function drawLabel(context, label, left, top, width) {
  context.save();
  context.beginPath();
  context.rect(left, top, width - PADDING, ROW);
  context.clip();
  context.fillText(label.name, left + PADDING, top + ROW / 2);
  const place = label.place.slice(label.place.lastIndexOf("/") + 1);
  const placeLeft = left + 3 * PADDING + context.measureText(label.name).width;
  context.globalAlpha *= 0.6;
  if (placeLeft + context.measureText(place).width < left + width - PADDING) context.fillText(place, placeLeft, top + ROW / 2);
  context.restore();
}

function draw() {
  const [width, height, ratio] = [view.clientWidth, view.clientHeight, window.devicePixelRatio];
  Object.assign(canvas, { width: width * ratio, height: height * ratio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const context = canvas.getContext("2d");
  const ink = getComputedStyle(document.body).color;
  context.scale(ratio, ratio);
  Object.assign(context, { font: FONT, textBaseline: "middle" });
  for (let depth = Math.floor(view.scrollTop / ROW); rows[depth] && depth * ROW < view.scrollTop + height; depth++) {
    const top = depth * ROW - view.scrollTop;
    context.globalAlpha = depth < zoomed.depth ? 0.55 : 1;
    for (const box of rows[depth]) {
      const label = labels[box.node.label];
      context.fillStyle = colour(label.category, label.shade, matching[box.node.label]);
      context.fillRect(box.left, top, box.width - Math.min(1, box.width / 4), ROW - 1);
      context.fillStyle = ink;
      if (box.width >= NARROWEST_LABEL) drawLabel(context, label, box.left, top, box.width);
    }
  }
}

const percent = count => `${(root.total ? 100 * count / root.total : 0).toFixed(1)}%`;

function describe(node) {
  const label = labels[node.label];
  const own = childrenOf(node).reduce((rest, child) => rest - child.total, node.total);
  const seconds = (node.total / data.rate).toFixed(2);
  element("detail").textContent = `${label.name}: ${percent(node.total)} (${node.total} samples, ${seconds} s)` +
    (element("invert").checked || node === root ? "" : `, own ${percent(own)}`);
  element("place").textContent = node === root ? "Click a frame to zoom in on it." :
    `${data.palette[label.category][0]}  ${label.place}`;
}

function zoom(node) {
  zoomed = node;
  element("reset").disabled = node === root;
  describe(node);
  layOut();
}

// The search text matches literally, or as a regular expression.
function matcher(text) {
  const plain = name => name.toLowerCase().includes(text.toLowerCase());
  try {
    const pattern = new RegExp(text, "i");
    return name => plain(name) || pattern.test(name);
  } catch (error) {
    return plain;
  }
}

function search() {
  const text = element("search").value;
  const matches = matcher(text);
  matching = labels.map((label, index) => text !== "" && index !== root.label && (matches(label.name) || matches(label.place)));
  const count = text && root.members.reduce((sum, { count, path }) => sum + (path.some(label => matching[label]) ? count : 0), 0);
  element("matches").textContent = text && (count ? `${percent(count)} of samples match` : "No match");
}

function nodeAt(event) {
  const row = rows[Math.floor((event.offsetY + view.scrollTop) / ROW)] || [];
  const box = row.find(({ left, width }) => event.offsetX >= left && event.offsetX < left + width);
  return box ? box.node : zoomed;
}

function add(parent, tag, text) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function applyTheme() {
  document.documentElement.classList.toggle("dark", element("dark").checked);
  element("legend").textContent = "";
  const used = new Set(allFrames.map(frame => frame.category));
  data.palette.forEach(([title], category) => {
    if (!used.has(category)) return;
    const swatch = document.createElement("i");
    swatch.style.background = colour(category, 0, false);
    add(element("legend"), "span", title).prepend(swatch);
  });
}

function fillHeading() {
  document.title = data.title;
  for (const id of ["title", "summary", "split"]) element(id).textContent = data[id];
  for (const warning of data.warnings) add(element("warnings"), "div", `Warning: ${warning}`);
  const threads = data.threads.map(([title, count], index) => ({ title, count, index }));
  for (const { title, count, index } of threads.sort((a, b) => b.count - a.count))
    add(element("thread"), "option", `${title}: ${count}`).value = index;
}

function handleKey(event) {
  if (event.key === "Escape") {
    zoom(root);
  } else if (event.key === "/" && event.target !== element("search")) {
    event.preventDefault();
    element("search").focus();
  }
}

fillHeading();
element("dark").checked = window.matchMedia("(prefers-color-scheme: dark)").matches;
applyTheme();
rebuild();
for (const id of ["thread", "python-only", "invert", "lines"]) element(id).addEventListener("change", rebuild);
element("dark").addEventListener("change", () => { applyTheme(); draw(); });
element("search").addEventListener("input", () => { search(); draw(); });
element("reset").addEventListener("click", () => zoom(root));
canvas.addEventListener("click", event => zoom(nodeAt(event)));
canvas.addEventListener("mousemove", event => describe(nodeAt(event)));
canvas.addEventListener("mouseleave", () => describe(zoomed));
view.addEventListener("scroll", draw);
window.addEventListener("resize", layOut);
document.addEventListener("keydown", handleKey);

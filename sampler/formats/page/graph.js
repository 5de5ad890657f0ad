// graph.js: lays out the boxes that are wide enough to see, and draws the rows that are on the screen.
/* global data, element, childrenOf, lineageOf, colourOfBox, isolatedText, lastPart */
/* exported graph, labelOfNode */

// In pixels.
const ROW = 19;
const PADDING = 4;
const OUTLINE = 2;
const NARROWEST_BOX = 0.4;
const NARROWEST_LABEL = 24;

const LEAST_BEFORE_LINE = 4; // characters of a cut name
const FONT = "12px system-ui, sans-serif";
const ANCESTOR_OPACITY = 0.55;
const PLACE_OPACITY = 0.65;
const ROOT_LABEL = { name: "all", suffix: "", place: "", category: data.root, shade: 0 };

const labelOfNode = node => node.parent ? node.tree.labels[node.label] : ROOT_LABEL;

// The line is shown whole or not at all, since a part of a number would read as another number.
function fitLabel(context, { name, suffix }, room) {
  const fits = text => context.measureText(text).width <= room;
  if (fits(isolatedText(name) + suffix)) return isolatedText(name) + suffix;
  const characters = [...name];
  const cut = (length, end) => isolatedText(`${characters.slice(0, length).join("")}…`, true) + end;
  const end = characters.length > LEAST_BEFORE_LINE && fits(cut(LEAST_BEFORE_LINE, suffix)) ? suffix : "";
  let [least, most] = [0, characters.length];
  while (least < most) {
    const middle = Math.ceil((least + most) / 2);
    if (fits(cut(middle, end))) least = middle;
    else most = middle - 1;
  }
  return least ? cut(least, end) : "";
}

function drawLabel(context, label, left, top, width) {
  const text = fitLabel(context, label, width - 2 * PADDING);
  if (!text) return;
  context.fillText(text, left + PADDING, top + ROW / 2);
  const place = isolatedText(lastPart(label.place));
  const placeLeft = left + 3 * PADDING + context.measureText(text).width;
  context.globalAlpha *= PLACE_OPACITY;
  if (place && placeLeft + context.measureText(place).width < left + width - PADDING)
    context.fillText(place, placeLeft, top + ROW / 2);
}

class Graph {
  constructor() {
    this.canvas = element("graph");
    this.pane = element("view");
    this.rows = [];
  }

  show(zoomed, isMatching, selected) {
    Object.assign(this, { zoomed: new Set(zoomed), isMatching, selected, root: zoomed[0].tree.root });
    // The zoom's ancestors are as wide as the part of the zoom that they lead to.
    this.ancestors = new Map();
    for (const { parent, width } of zoomed)
      for (let node = parent; node; node = node.parent) this.ancestors.set(node, (this.ancestors.get(node) || 0) + width);
    this.layOut();
  }

  widthOf(node) {
    return this.ancestors.get(node) || node.width;
  }

  shownChildren(node) {
    const children = childrenOf(node);
    return this.ancestors.has(node) ? children.filter(child => this.ancestors.has(child) || this.zoomed.has(child)) : children;
  }

  // The selected node and its ancestors get a box, however narrow.
  layOut() {
    const scale = this.pane.clientWidth / this.widthOf(this.root);
    const selectedPath = lineageOf(this.selected);
    this.rows = this.root.width ? [[{ node: this.root, left: 0, width: this.pane.clientWidth }]] : [];
    for (let depth = 0; this.rows[depth]; depth++) {
      const row = [];
      for (let { node: parent, left } of this.rows[depth]) { // eslint-disable-line prefer-const
        for (const node of this.shownChildren(parent)) {
          const width = scale * this.widthOf(node);
          if (width >= NARROWEST_BOX || node === selectedPath[depth]) row.push({ node, left, width });
          left += width;
        }
      }
      if (row.length) this.rows.push(row);
    }
    element("sheet").style.height = `${Math.max(this.rows.length * ROW, this.pane.clientHeight)}px`;
    this.draw();
  }

  drawRow(context, depth, ink) {
    const top = depth * ROW - this.pane.scrollTop;
    for (const { node, left, width } of this.rows[depth]) {
      const label = labelOfNode(node);
      context.globalAlpha = this.ancestors.has(node) ? ANCESTOR_OPACITY : 1;
      context.fillStyle = colourOfBox(node, label, this.isMatching[node.label]);
      context.fillRect(left, top, width - Math.min(1, width / 4), ROW - 1);
      context.fillStyle = ink;
      if (width >= NARROWEST_LABEL) drawLabel(context, label, left, top, width);
    }
    const box = this.rows[depth].find(({ node }) => node === this.selected);
    if (!box || !depth && document.activeElement !== this.canvas) return;
    const width = Math.max(box.width - OUTLINE - 1, OUTLINE);
    const left = Math.min(box.left + OUTLINE / 2, this.pane.clientWidth - width - OUTLINE / 2);
    Object.assign(context, { globalAlpha: 1, strokeStyle: ink, lineWidth: OUTLINE });
    context.strokeRect(left, top + OUTLINE / 2, width, ROW - 1 - OUTLINE);
  }

  draw() {
    const { clientWidth: width, clientHeight: height, scrollTop } = this.pane;
    const ratio = window.devicePixelRatio;
    Object.assign(this.canvas, { width: width * ratio, height: height * ratio });
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    const context = this.canvas.getContext("2d");
    context.scale(ratio, ratio);
    Object.assign(context, { font: FONT, textBaseline: "middle" });
    const ink = getComputedStyle(document.body).color;
    const first = Math.max(Math.floor(scrollTop / ROW), 0);
    for (let depth = first; this.rows[depth] && depth * ROW < scrollTop + height; depth++) this.drawRow(context, depth, ink);
  }

  // A jump leaves room for the frames below the selected one; a step scrolls no more than it must.
  revealSelected(isJump) {
    const { pane } = this;
    const top = this.selected.depth * ROW;
    if (top >= pane.scrollTop && top + ROW <= pane.scrollTop + pane.clientHeight) return;
    if (isJump) pane.scrollTop = top - pane.clientHeight / 4;
    else pane.scrollTop = top < pane.scrollTop ? top : top + ROW - pane.clientHeight;
    this.draw();
  }

  // Undefined where there is no box.
  nodeAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.pane.scrollTop) / ROW)] || [];
    return (row.find(({ left, width }) => offsetX >= left && offsetX < left + width) || {}).node;
  }

  // The node to the selected one's left (-1) or right (1), even if it is too narrow to see. Undefined at a row's end.
  neighbour(direction) {
    const { selected } = this;
    const beside = nodes => nodes[nodes.indexOf(selected) + direction];
    return selected.parent &&
      (beside(this.shownChildren(selected.parent)) || beside(this.rows[selected.depth].map(({ node }) => node)));
  }
}

const graph = new Graph();

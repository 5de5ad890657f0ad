// tree.js: the tree of boxes, from callers to callees or inverted. A node's children are made when they are first needed.
/* global data, namesFunction, isHiddenStep */
/* exported growTree, childrenOf, ownOf, lineageOf */

// A node's `width` is the count that it is drawn by. Its members are a range of the tree's `members`.
function makeNode(tree, parent, label) {
  return { tree, parent, label, depth: parent ? parent.depth + 1 : 0, count: 0, baseCount: 0, width: 0, start: 0, end: 0,
    children: null };
}

function addTo(node, member) {
  node.count += member.count;
  node.baseCount += member.baseCount;
  node.width += member[node.tree.widthKey];
}

// Sorts the node's members by child. Those that end in the node come first.
function splitNode(node) {
  const { tree, depth } = node;
  const members = tree.members.slice(node.start, node.end);
  const byLabel = new Map();
  let next = node.start;
  for (const member of members) {
    if (member.path.length <= depth) {
      tree.members[next++] = member;
      continue;
    }
    const number = member.path[depth];
    let child = byLabel.get(number);
    if (!child) byLabel.set(number, child = makeNode(tree, node, number));
    addTo(child, member);
    child.end++;
  }
  const children = [...byLabel.values()].sort((a, b) => b.width - a.width || a.label - b.label);
  for (const child of children) {
    child.start = next;
    next += child.end;
    child.end = child.start;
  }
  for (const member of members)
    if (member.path.length > depth) tree.members[byLabel.get(member.path[depth]).end++] = member;
  return children;
}

// The widest first, and without those that only the other side of a comparison has.
function childrenOf(node) {
  return node.children || (node.children = splitNode(node).filter(child => child.width));
}

function ownOf(node) {
  const own = { count: 0, baseCount: 0 };
  for (const { path, count, baseCount } of node.tree.members.slice(node.start, node.end)) {
    if (path.length > node.depth) continue;
    own.count += count;
    own.baseCount += baseCount;
  }
  return own;
}

// The node and its ancestors, from the top, without the tree's root.
function lineageOf(node) {
  const lineage = [];
  for (; node.parent; node = node.parent) lineage.push(node);
  return lineage.reverse();
}

// What an inverted graph starts from: the last function of the zoom that the view shows. Null if there is none.
function findAnchor({ usedLabels, totals }, view, widthKey) {
  for (let level = view.zoom.length - 1; level >= 0; level--) {
    const step = view.zoom[level];
    const label = !isHiddenStep(step, view) &&
      usedLabels.find(({ func }) => namesFunction(step, func) && totals[func.index][widthKey]);
    if (label) return { func: label.func, level, isRoot: level < data.rootLevels && label.category === data.root };
  }
  return null;
}

// Gives a function that says of a path which labels stay on top, and how many of its frames follow, innermost first,
// down to the level `floor`. It gives null for a path that the anchor is not in.
function inverter({ labels, wholeLabel }, anchor) {
  if (!anchor) return path => ({ top: [], from: path.length, floor: 0 });
  const isAnchor = Uint8Array.from(labels, label => label.func === anchor.func);
  if (anchor.isRoot) {
    const floor = anchor.level + 1;
    return path => isAnchor[path[anchor.level]] ? { top: path.subarray(0, floor), from: path.length, floor } : null;
  }
  const top = [wholeLabel(anchor.func)];
  return path => {
    let level = path.length - 1;
    while (level >= 0 && !isAnchor[path[level]]) level--;
    while (level > 0 && isAnchor[path[level - 1]]) level--; // a function that calls itself is not its own caller
    return level < 0 ? null : { top, from: level, floor: 0 };
  };
}

function invertMembers(labelled, anchor) {
  const invert = inverter(labelled, anchor);
  const store = new Int32Array(labelled.members.reduce((sum, member) => sum + member.path.length, 0));
  let end = 0;
  return labelled.members.map(({ count, baseCount, path }) => {
    const start = end;
    const { top, from, floor } = invert(path) || { top: [], from: 0, floor: 0 };
    for (const number of top) store[end++] = number;
    for (let level = from - 1; level >= floor; level--) store[end++] = path[level];
    return { count, baseCount, path: store.subarray(start, end) };
  });
}

// `top` is the node from which the view's steps lead on: the root, or an inverted graph's anchor.
function growTree(labelled, view) {
  const widthKey = view.base ? "baseCount" : "count";
  const anchor = view.invert ? findAnchor(labelled, view, widthKey) : null;
  const members = view.invert ? invertMembers(labelled, anchor) : labelled.members.slice();
  const tree = { ...labelled, members, widthKey, anchor, isInverted: view.invert };
  tree.top = tree.root = Object.assign(makeNode(tree, null, -1), { end: members.length });
  for (const member of members) addTo(tree.root, member);
  const topDepth = !anchor ? 0 : anchor.isRoot ? anchor.level + 1 : 1;
  while (tree.top.depth < topDepth && childrenOf(tree.top).length) tree.top = childrenOf(tree.top)[0];
  return tree;
}

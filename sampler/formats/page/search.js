// search.js: which labels match a text, and where they are within the zoom.
/* global childrenOf */
/* exported searchZoom, nodeOfMatch, mayBeSlow */

const MOST_QUICK_OPERATORS = 2;

// A regular expression with nested or many repetitions can run for ever.
function mayBeSlow(text) {
  return /\)[*+{]/.test(text) || (text.match(/[*+?{(]/g) || []).length > MOST_QUICK_OPERATORS;
}

// The text matches literally, or as a regular expression.
function matcher(text, mayBePattern) {
  const lower = text.toLowerCase();
  const plain = name => name.toLowerCase().includes(lower);
  try {
    const pattern = new RegExp(text, "i");
    pattern.test(""); // some faults show only at the first use
    return mayBePattern ? name => plain(name) || pattern.test(name) : plain;
  } catch (error) {
    return plain;
  }
}

function comparePaths(a, b) {
  for (let level = 0; level < a.depth && level < b.depth; level++)
    if (a.path[level] !== b.path[level]) return a.path[level] - b.path[level];
  return a.depth - b.depth;
}

// For each stack in the zoom, the path down to its first matching frame. To build their nodes would cost much more.
function findHits(zoomed, isMatching) {
  const hits = [];
  for (const { tree, start, end, depth } of zoomed) {
    for (const member of tree.members.slice(start, end)) {
      const { path } = member;
      let level = Math.max(depth - 1, 0);
      while (level < path.length && !isMatching[path[level]]) level++;
      if (level < path.length && member[tree.widthKey]) hits.push({ path, depth: level + 1, width: member[tree.widthKey] });
    }
  }
  return hits;
}

// `matches` stand for the outermost matching boxes, the widest first, and `width` is their sum.
function searchZoom(tree, zoomed, text, mayBePattern) {
  const test = matcher(text, mayBePattern);
  const isMatching = Uint8Array.from(tree.labels, label => text !== "" && (test(label.name + label.suffix) || test(label.place)));
  const matches = [];
  let width = 0;
  for (const hit of text ? findHits(zoomed, isMatching).sort(comparePaths) : []) {
    const last = matches[matches.length - 1];
    width += hit.width;
    if (last && comparePaths(last, hit) === 0) last.width += hit.width;
    else matches.push(hit);
  }
  return { isMatching, width, matches: matches.sort((a, b) => b.width - a.width) };
}

function nodeOfMatch(tree, { path, depth }) {
  return path.subarray(0, depth).reduce((node, label) => childrenOf(node).find(child => child.label === label), tree.root);
}

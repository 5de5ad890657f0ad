// zoom.js: from the steps of a view to nodes of the tree, and back.
//
// A zoom is a list of nodes, since a box of one view can be several in another: a function has many lines, and many
// native paths can lie between two Python frames.
/* global data, functions, childrenOf, lineageOf, stepOf, stepMatches, namesFunction, isHiddenStep */
/* exported findZoom, zoomTo, zoomToCallers, zoomWhenUninverted */

function followStep(nodes, step, view) {
  const found = [];
  const pending = [...nodes];
  for (const node of pending) {
    for (const child of childrenOf(node)) {
      const label = node.tree.labels[child.label];
      if (stepMatches(step, label, view)) found.push(child);
      else if (step.skipsNative && !label.func.isPython) pending.push(child);
    }
  }
  return found;
}

// After the user has picked another process or thread, the zoom goes on under that one's root frame.
function passOtherRoots(nodes, step) {
  const isRootLevel = !nodes[0].tree.isInverted && nodes[0].depth < data.rootLevels;
  const namesRoot = isRootLevel && functions.some(func => func.category === data.root && namesFunction(step, func));
  return namesRoot ? nodes.flatMap(childrenOf) : [];
}

// Follows the steps as far as they lead. Gives the nodes, the widest first, and the step that led nowhere, if any.
function findZoom(tree, view) {
  const shown = steps => steps.filter(step => !isHiddenStep(step, view));
  let nodes = [tree.top];
  const last = tree.isInverted && shown(view.zoom).pop();
  if (last && !(tree.anchor && namesFunction(last, tree.anchor.func))) return { nodes, missing: last };
  for (const step of shown(tree.isInverted ? view.callers : view.zoom)) {
    let found = followStep(nodes, step, view);
    if (!found.length) found = passOtherRoots(nodes, step);
    if (!found.length) return { nodes, missing: step };
    nodes = found.sort((a, b) => b.width - a.width);
  }
  return { nodes, missing: null };
}

const stepsOf = (nodes, view) => nodes.map(node => stepOf(node.tree.labels[node.label], view));

// The rest give changes to the view.

function zoomTo(node, view) {
  const { tree } = node;
  const steps = stepsOf(lineageOf(node), view);
  if (!tree.isInverted || node.depth < tree.top.depth) return { zoom: steps, callers: [] };
  return { zoom: view.zoom.slice(0, tree.anchor ? tree.anchor.level + 1 : 0), callers: steps.slice(tree.top.depth) };
}

// The steps that lead to the node's frame from the outermost caller. In an inverted graph, by its widest callers.
function stepsFromOutermost(node, view) {
  const { tree } = node;
  if (!tree.isInverted) return stepsOf(lineageOf(node), view);
  const callers = [];
  for (let caller = node; caller; caller = childrenOf(caller)[0]) callers.push(caller);
  const roots = tree.anchor && tree.anchor.isRoot ? lineageOf(tree.top) : [];
  return stepsOf(roots.concat(callers.reverse()), view);
}

const zoomToCallers = (node, view) => ({ invert: true, zoom: stepsFromOutermost(node, view), callers: [] });

// `node` is the inverted graph's zoom.
function zoomWhenUninverted(node, view) {
  return { zoom: node === node.tree.top ? view.zoom : stepsFromOutermost(node, view), callers: [] };
}

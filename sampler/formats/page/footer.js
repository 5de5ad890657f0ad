// footer.js: the figures of one box and of its function, and the legend.
/* global data, comparison, element, make, isolated, isolatedPath, percent, labelOfNode, ownOf, describeChange */
/* global colourOfCategory, colourOfChange */
/* exported describe, showLegend */

const HINT = "Click a frame to zoom in on it, and to keep its figures here.\n" +
  "Arrows select, Enter zooms in, Backspace zooms out, and Escape resets.";
const CHANGES = [["Gone", -1], ["Halved", -0.5], ["Within noise", 0], ["Doubled", 0.5], ["New", 1]];

// `own` may be missing.
function figures(counts, own, root) {
  if (comparison)
    return `${describeChange(counts)}; ${counts.baseCount} → ${counts.count} samples${own ? `; own ${describeChange(own)}` : ""}`;
  const seconds = data.sampleSeconds ? `, ${(counts.count * data.sampleSeconds).toFixed(2)} s` : "";
  return `${percent(counts.count, root.count)} (${counts.count} sample${counts.count === 1 ? "" : "s"}${seconds})` +
    (own ? `, own ${percent(own.count, root.count)}` : "");
}

function describe(node) {
  const { tree } = node;
  const label = labelOfNode(node);
  const isCode = label.category !== data.root;
  const own = isCode && !tree.isInverted ? ownOf(node) : null;
  element("detail").replaceChildren(isolated(label.name), `${label.suffix}: ${figures(node, own, tree.root)}`);
  element("place").replaceChildren(...node.parent ? [`${data.palette[label.category][0]}  `, isolatedPath(label.place)] : [HINT]);
  const total = isCode && tree.totals[label.func.index];
  element("total").textContent = isCode ? `The function over all its callers: ${figures(total, total.own, tree.root)}` : "";
  element("function").hidden = !isCode;
  element("callers").hidden = !isCode || node === tree.top;
  // A footer that shrank and grew under the pointer would make the graph flicker.
  const footer = element("footer");
  footer.style.setProperty("--tallest", `${footer.offsetHeight}px`);
}

function showLegend(tree) {
  const used = new Set(tree.usedLabels.map(label => label.category));
  const entries = comparison ? CHANGES.map(([title, strength]) => [title, colourOfChange(strength)]) :
    data.palette.flatMap(([title], category) => used.has(category) ? [[title, colourOfCategory(category, 0)]] : []);
  element("legend").replaceChildren(...entries.map(([title, colour]) => {
    const swatch = make("i");
    swatch.style.background = colour;
    return make("span", swatch, title);
  }));
}

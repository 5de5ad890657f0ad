// header.js: what the page says of the picked process or thread, its controls, and its advice for an empty graph.
/* global data, comparison, picks, element, make, isolated, isolatedText, percent, UNITS */
/* exported fillHeader, showPick, showControls, showEmpty */

const ADVICE_BY_MODE = new Map([
  ["cpu", ["--mode wall", "counts threads that wait too, where mode cpu counts only those on a CPU."]],
  ["gil", ["--mode wall", "counts all threads, where mode gil counts only the one that holds the GIL."]],
]);
const ADVICE = [
  ["--subprocesses", "follows the children, if they do the work, as a server's workers do."],
  ["--duration", "can be longer, for work that is rare. Give the program work while it is recorded."],
];

const joined = (...texts) => texts.filter(Boolean).join("; ");

function fillHeader() {
  element("origin").append(isolated(data.origin));
  for (const warning of data.warnings) element("warnings").append(make("div", "Warning: ", isolated(warning)));
  for (const { name, count, process, thread } of picks) {
    const indent = process && thread ? "\u2003" : "";
    element("thread").append(make("option", indent + isolatedText(name) + (process || thread ? `: ${count}` : "")));
  }
  element("thread").hidden = picks.length === 1;
  element("lines").parentNode.hidden = Boolean(comparison);
  element("base").parentNode.hidden = element("compared").hidden = !comparison;
  if (!comparison) return;
  const { title, origin, summary } = comparison.base;
  element("compared").append(make("div", make("b", "Base: "), isolated(title)), make("div", isolated(joined(origin, summary))),
    make("div", `Figures run from the base to this profile, as ${UNITS[comparison.unit].meaning}.`));
}

function showPick(pick) {
  document.title = pick.threadName ? `${pick.threadName}, ${pick.title}` : pick.title;
  element("title").replaceChildren(...pick.threadName ? [isolated(pick.threadName), " of "] : [], isolated(pick.title));
  element("title").title = pick.title;
  const part = [`${pick.count} samples in `, isolated(pick.name), `: ${percent(pick.count, picks[0].count)} of `];
  element("summary").replaceChildren(...pick.threads ? part : [], data.summary);
  element("split").textContent = pick.split;
}

function showControls(view, pick) {
  const isDark = view.dark === null ? window.matchMedia("(prefers-color-scheme: dark)").matches : view.dark;
  document.documentElement.classList.toggle("dark", isDark);
  element("dark").checked = isDark;
  element("python-only").checked = view.python;
  for (const key of ["invert", "lines", "base"]) element(key).checked = view[key];
  element("thread").selectedIndex = picks.indexOf(pick);
  element("reset").disabled = !view.zoom.length && !view.callers.length;
  if (element("search").value !== view.search) element("search").value = view.search;
}

function adviceFor(root, view) {
  if (root.count || root.baseCount)
    return [make("p", `Switch “Widths of the base” ${view.base ? "off" : "on"} to see the other side.`)];
  const advice = [ADVICE_BY_MODE.get(data.mode), ...ADVICE].filter(Boolean);
  return [make("p", "Record again, and try these options:"),
    make("ul", ...advice.map(([option, effect]) => make("li", make("code", option), ` ${effect}`)))];
}

function showEmpty(root, view) {
  const isEmpty = !root.width;
  document.body.classList.toggle("empty", isEmpty);
  element("controls").hidden = !root.count && !root.baseCount;
  const heading = make("h2", view.base ? "The base has no samples" : "This profile has no samples");
  element("empty").replaceChildren(...isEmpty ? [heading, ...adviceFor(root, view)] : []);
}

// text.js: puts text from the profile on the page. It stays text, and a right-to-left name reorders nothing around it.
/* exported element, make, isolated, isolatedPath, isolatedText, percent */

const element = id => document.getElementById(id);

function make(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

const isolated = text => Object.assign(make("bdi", text), { dir: "ltr" });
const isolatedPath = path => make("span", ...path.split(/(\/)/).map(isolated));

// For a canvas or an option, which hold no elements. Elsewhere these marks would be copied with the text.
// A cut name runs in its own direction, so that the ellipsis is at the end that was cut.
function isolatedText(text, isCut = false) {
  const [leftToRight, ownDirection, end] = ["\u2066", "\u2068", "\u2069"];
  return /[^ -~…]/.test(text) ? (isCut ? ownDirection : leftToRight) + text + end : text;
}

const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;

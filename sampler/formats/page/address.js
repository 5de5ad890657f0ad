// address.js: the view, which is all that the user has chosen, as the fragment of the page's address.
//
// `zoom` is a list of steps from the root, and `callers` continues it in an inverted graph. A step is written as
// NAME@PLACE:LINE,VARIANT, where all but the name may be missing. Steps are joined by "/", or by "//" if native frames
// may lie between them.
/* exported readAddress, writeAddress */

const TEXT_KEYS = ["process", "thread", "search"];
const SWITCH_KEYS = ["python", "invert", "lines", "base"];
const PATH_KEYS = ["zoom", "callers"];

// Half of a surrogate pair, as a cut search text may end in, cannot be encoded.
const encode = text => encodeURIComponent(text.replace(/[\ud800-\udfff]/gu, "\ufffd"));

function decode(text = "") {
  try {
    return decodeURIComponent(text);
  } catch (error) {
    return text;
  }
}

function parsePath(text = "") {
  const parts = text.split("/");
  return parts.flatMap((part, index) => {
    const [, name, place, line, variant] = /^([^@:,]*)(?:@([^:,]*))?(?::([^,]*))?(?:,(.*))?/.exec(part).map(decode);
    return part ? [{ name, place, line, variant, skipsNative: index > 0 && !parts[index - 1] }] : [];
  });
}

function formatPath(steps) {
  const after = (mark, text) => text && mark + encode(text);
  return steps.map(({ name, place, line, variant, skipsNative }) =>
    (skipsNative ? "/" : "") + encode(name) + `@${encode(place)}`.repeat(Boolean(place || !name)) + after(":", line) +
    after(",", variant)).join("/");
}

// Any fragment gives a view. `dark` is null while the system decides. `isOwnSearch` is false for a search text that
// came with a link, and was not typed in this tab.
function readAddress() {
  const values = new Map(location.hash.slice(1).split("&").map(pair => /^([^=]*)=?(.*)/.exec(pair).slice(1)));
  const view = { dark: values.has("dark") ? values.get("dark") !== "0" : null, isOwnSearch: history.state === true };
  for (const key of TEXT_KEYS) view[key] = decode(values.get(key));
  for (const key of SWITCH_KEYS) view[key] = values.has(key) && values.get(key) !== "0";
  for (const key of PATH_KEYS) view[key] = parsePath(values.get(key));
  return view;
}

// A switch has a value, since a browser would give the focus to the element that a bare word names.
function fragmentOf(view) {
  return [
    ...TEXT_KEYS.filter(key => view[key]).map(key => `${key}=${encode(view[key])}`),
    ...SWITCH_KEYS.filter(key => view[key]).map(key => `${key}=1`),
    ...view.dark === null ? [] : [`dark=${Number(view.dark)}`],
    ...PATH_KEYS.filter(key => view[key].length).map(key => `${key}=${formatPath(view[key])}`),
  ].join("&");
}

// Adds an entry to the history, unless `replaces` is set or nothing has changed.
function writeAddress(view, replaces) {
  const fragment = fragmentOf(view);
  const method = replaces || fragment === fragmentOf(readAddress()) ? "replaceState" : "pushState";
  try {
    history[method](view.isOwnSearch, "", `#${fragment}`);
  } catch (error) {
    // Browsers limit the length of an address, and how often it changes. The page works without.
    console.warn(error);
  }
}

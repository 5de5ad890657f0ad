// labels.js: the picked stacks as lists of labels, and each function's totals. Frames with equal labels share a box.
/* global data, functions, allFrames, stacks, lastPart */
/* exported labelStacks, stepOf, namesFunction, stepMatches, isHiddenStep */

const SHADES = 7;

function makeLabel({ func, file, category, isGuessed }, line) {
  const hash = [...func.name].reduce((sum, character) => Math.imul(sum, 31) + character.codePointAt(0) >>> 0, 0);
  const suffix = (line && `:${line}`) + (isGuessed ? " (guessed)" : "");
  const place = line ? `${func.origin}${file ? `  ${file}` : ""}:${line}` : func.origin;
  const variant = [isGuessed && "guessed", category !== func.category && "jit"].filter(Boolean).join("-");
  return { func, name: func.name, line, suffix, place, category, variant, shade: hash % SHADES - (SHADES - 1) / 2 };
}

// Gives the labels, and for each frame the number of its label, or -1 if the frame is hidden.
function labelFrames(view) {
  const known = new Map();
  const labels = [];
  const labelOf = Int32Array.from(allFrames, frame => {
    if (view.python && !frame.func.isPython) return -1;
    const label = makeLabel(frame, view.lines ? frame.line : "");
    const key = `${frame.func.index} ${label.variant} ${label.place}`;
    if (!known.has(key)) known.set(key, labels.push(label) - 1);
    return known.get(key);
  });
  return { labels, labelOf };
}

// A stack counts once for a function, however often the function is in it.
function addUpFunctions(members, labels) {
  const totals = functions.map(() => ({ count: 0, baseCount: 0, own: { count: 0, baseCount: 0 } }));
  const functionOf = Int32Array.from(labels, label => label.func.index);
  const countedFor = new Int32Array(functions.length).fill(-1);
  const isUsed = new Uint8Array(labels.length);
  members.forEach(({ path, count, baseCount }, member) => {
    for (let level = 0; level < path.length; level++) {
      const func = functionOf[path[level]];
      isUsed[path[level]] = 1;
      if (countedFor[func] === member) continue;
      countedFor[func] = member;
      totals[func].count += count;
      totals[func].baseCount += baseCount;
    }
    const { own } = totals[functionOf[path[path.length - 1]]];
    own.count += count;
    own.baseCount += baseCount;
  });
  return { totals, usedLabels: labels.filter((label, index) => isUsed[index]) };
}

// A member is a stack whose `path` holds the numbers of labels, from the root.
function labelStacks(view, pick) {
  const { labels, labelOf } = labelFrames(view);
  const chosen = pick.threads ? stacks.filter(stack => pick.threads.has(stack.thread)) : stacks;
  const store = new Int32Array(chosen.reduce((sum, stack) => sum + stack.path.length, 0));
  let end = 0;
  const members = chosen.map(({ count, baseCount, path }) => {
    const start = end;
    for (let level = 0; level < path.length; level++)
      if (labelOf[path[level]] >= 0) store[end++] = labelOf[path[level]];
    if (end - start <= data.rootLevels && end - start < path.length) store[end++] = labelOf[allFrames.length - 1];
    return { count, baseCount, path: store.subarray(start, end) };
  });
  // For a function as a whole, whatever its line.
  const wholeLabel = func => labels.push(makeLabel({ func, category: func.category }, "")) - 1;
  return { labels, members, wholeLabel, ...addUpFunctions(members, labels) };
}

const functionsByName = new Map();
for (const func of functions) {
  if (!functionsByName.has(func.name)) functionsByName.set(func.name, []);
  functionsByName.get(func.name).push(func);
}

// The step of an address that leads to a box. It has the file's directory only if a namesake makes that necessary.
function stepOf({ func, line, variant }, view) {
  const short = lastPart(func.origin);
  const isAmbiguous = functionsByName.get(func.name).some(other => other !== func && lastPart(other.origin) === short);
  return { name: func.name, place: isAmbiguous ? func.origin : short, line: view.lines && func.hasLines ? line || "0" : "",
    variant, skipsNative: view.python };
}

function namesFunction({ name, place }, func) {
  return name === func.name && (!place || place === func.origin || place === lastPart(func.origin));
}

// A step without a line stands for all lines.
function stepMatches(step, label, view) {
  return namesFunction(step, label.func) && step.variant === label.variant &&
    (!view.lines || !step.line || step.line === (label.line || "0"));
}

function isHiddenStep(step, view) {
  const named = (functionsByName.get(step.name) || []).filter(func => namesFunction(step, func));
  return view.python && named.length > 0 && !named.some(func => func.isPython);
}

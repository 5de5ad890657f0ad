// profile.js: the data that flame_page.c wrote, as functions, allFrames, stacks and the picker's choices.
/* exported data, comparison, functions, allFrames, stacks, picks, lastPart, pickFor */

const data = JSON.parse(document.getElementById("data").textContent);
const comparison = data.comparison;
const lastPart = path => path.slice(path.lastIndexOf("/") + 1);

// The data has a native function once for each source file that its lines are in. Here a function is listed once.
function decodeFunctions() {
  const known = new Map();
  const entries = data.functions.map(([name, origin, category, isPython, file]) => {
    const key = JSON.stringify([name, origin, category]);
    if (!known.has(key)) known.set(key, { index: known.size, name, origin, category, isPython, hasLines: false });
    return { func: known.get(key), file };
  });
  const allFrames = data.frames.map(([entry, number, category, flags]) => {
    const { func, file } = entries[entry];
    func.hasLines = func.hasLines || number !== 0;
    const line = number ? `${flags & data.approximate ? "~" : ""}${number}` : "";
    return { func, file, line, category, isGuessed: (flags & data.guessed) !== 0 };
  });
  // Stands for a stack of which "Python only" leaves nothing. The recording may have such stacks already.
  const key = JSON.stringify([data.emptyStack, "", data.root]);
  if (!known.has(key))
    known.set(key, { index: known.size, name: data.emptyStack, origin: "", category: data.root, isPython: true });
  allFrames.push({ func: known.get(key), line: "", category: data.root, isGuessed: false });
  return { functions: [...known.values()], allFrames };
}

// A stack is encoded as: thread, count, the base's count, depth, the number of frames shared with the previous stack,
// and the other frames.
function decodeStacks(numbers) {
  const decoded = [];
  let previous = [];
  for (let at = 0; at < numbers.length;) {
    const [thread, count, baseCount, depth, shared] = numbers.slice(at, at += 5);
    const path = new Int32Array(depth);
    for (let level = 0; level < depth; level++) path[level] = level < shared ? previous[level] : numbers[at++];
    decoded.push({ thread, count, baseCount, path });
    previous = path;
  }
  return decoded;
}

// A pick is everything, a process or a thread. `process` and `thread` name it in the address, and `threads` is a set
// of indices into data.threads. Each process is followed by its threads, and the busiest come first.
function listPicks() {
  const busiestFirst = list => list.filter(({ count }) => count).sort((a, b) => b.count - a.count);
  const hasSeveral = data.processes.length > 1;
  const processes = data.processes.map(process => ({ ...process, members: [] }));
  data.threads.forEach((thread, index) => processes[thread.process].members.push({ ...thread, index }));
  const count = processes.reduce((sum, process) => sum + process.count, 0);
  const listed = [{ process: "", thread: "", name: hasSeveral ? "All processes" : "All threads", count, ...data.whole }];
  const seen = new Map();
  for (const { name, title, count, split, members } of busiestFirst(processes)) {
    // Ids are used again, so two processes can have one name.
    seen.set(name, (seen.get(name) || 0) + 1);
    const process = hasSeveral ? name.replace(/^process /, "") + (seen.get(name) > 1 ? ` #${seen.get(name)}` : "") : "";
    if (hasSeveral)
      listed.push({ process, thread: "", name, title, count, split, threads: new Set(members.map(({ index }) => index)) });
    for (const thread of busiestFirst(members)) {
      if (!thread.tid && members.length === 1) continue;
      listed.push({ process, thread: String(thread.tid || thread.name), name: thread.title, title, threadName: thread.name,
        count: thread.count, split: thread.split, threads: new Set([thread.index]) });
    }
  }
  return listed;
}

const { functions, allFrames } = decodeFunctions();
const stacks = decodeStacks(data.stacks);
const picks = comparison ? listPicks().slice(0, 1) : listPicks();

// Undefined if the profile has no such process or thread.
const pickFor = view => picks.find(({ process, thread }) => process === view.process && thread === view.thread);

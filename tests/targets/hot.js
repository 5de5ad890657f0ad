// Three functions that stay frames of their own, if node is told not to inline.
function inner(count) {
  let total = 0;
  for (let i = 0; i < count; i++) total = (total * 31 + i) | 0;
  return total;
}

function middle(count) {
  return inner(count) + inner(count + 1);
}

function outer(rounds) {
  let total = 0;
  for (let i = 0; i < rounds; i++) total ^= middle(200);
  return total;
}

for (let i = 0; i < 200; i++) outer(1000);
// V8 writes its jitdump through a large buffer, which this fills.
if (process.argv[2] === "flush") for (let i = 0; i < 5000; i++) eval(`(function f${i}() { return ${i}; })`)();
require("fs").writeSync(1, "ready\n");
for (;;) outer(100000);

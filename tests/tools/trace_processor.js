// Runs Perfetto's trace processor, from the folder of its web viewer: requests come on stdin, and replies go to stdout.
// The viewer's engine expects to be a browser's worker, so it gets the few things that it uses of one.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const read = name => fs.readFileSync(path.join(process.argv[2], name));

globalThis.self = globalThis;
globalThis.location = {href: ""};
globalThis.importScripts = () => {};
globalThis.XMLHttpRequest = class {
    open(method, name) { this.response = read(name); }
    send() {}
};
vm.runInThisContext(read("engine_bundle.js").toString());

// Node has nothing left to do once the engine has started.
process.once("beforeExit", () => {
    const port = {postMessage: reply => process.stdout.write(reply)};
    globalThis.onmessage({data: port});
    port.onmessage({data: fs.readFileSync(0)});
});

"""Functions, files and a thread with the names given as JSON, innermost first."""
import json
import sys
import threading

import native


def native_string(text):
    return text if sys.version_info[0] > 2 else text.encode("utf-8")


def define(name, path, callee):
    # Python 2 has no such identifiers, and no Python has all the ones that we want.
    code = compile("def function():\n    callee()\n", "", "exec").co_consts[0]
    if hasattr(code, "replace"):
        code = code.replace(co_name=name, co_filename=path)
        code = code.replace(co_qualname=name) if hasattr(code, "co_qualname") else code
    else:
        counts = [0, 0, 0] if sys.version_info[0] > 2 else [0, 0]
        code = type(code)(*(counts + [code.co_stacksize, code.co_flags, code.co_code, code.co_consts, code.co_names,
                                      (), path, name, 1, code.co_lnotab]))
    return type(define)(code, {"callee": callee})


def stay():
    native.stay("ready", "poll", 0)


wanted = json.loads(sys.argv[1])
threading.current_thread().name = native_string(wanted["thread"])
outermost = stay
for name, path in wanted["frames"]:
    outermost = define(native_string(name), native_string(path), outermost)
outermost()

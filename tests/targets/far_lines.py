"""Lines that need the long forms of the line tables: far apart, going backwards, and after much code."""
import native
from truth import own_stack

SOURCE = (
    "def far():\n" + "\n" * 700 + "    long_body()\n"
    "def long_body():\n" + "    x = [1, 2, 3] * len(str(far))\n" * 300 + "    backwards()\n"
    "def backwards():\n    native.call(" + "\n" * 300 + "        leaf,\n        str(1))\n"
    "def leaf(unused):\n    try:\n        1 / 0\n    except ZeroDivisionError:\n"
    "        native.stay(own_stack(), 'poll', 0)\n"
    "far()\n"
)
exec(compile(SOURCE, "far.py", "exec"), {"native": native, "own_stack": own_stack})

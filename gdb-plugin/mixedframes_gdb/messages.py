"""What the plugin has to say beside a command's own output."""

import gdb


def tell(text: str) -> None:
    gdb.write(f"mixedframes: {text}\n", gdb.STDERR)

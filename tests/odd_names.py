"""A name and a path that must stay text in every output, and how they are shown."""

NAME, PATH = "</script><img src=x onerror=alert(1)>;\"'&\n\x1b[31m\uffff", "/<!--<script>\udcff.py"
SHOWN_NAME = NAME.replace("\n", r"\x0a").replace("\x1b", r"\x1b").replace("\uffff", r"\xef\xbf\xbf")
SHOWN_PATH = r"/<!--<script>\xff.py"

"""The settings under `set mixed`. A setting's help in GDB is the docstring of its class."""

import gdb

from . import library
from .session import Session


class Settings(gdb.Command):
    """Settings for Python frames; see "help mixed"."""

    def __init__(self, verb: str) -> None:
        super().__init__(f"{verb} mixed", gdb.COMMAND_STACK, gdb.COMPLETE_NONE, True)


class ViewSwitch(gdb.Parameter):
    """A setting that turns one of the view's flags from its default."""

    def __init__(self, session: Session, name: str, flag: int) -> None:
        super().__init__(f"mixed {name}", gdb.COMMAND_STACK, gdb.PARAM_BOOLEAN)
        self.session = session
        self.flag = flag
        self.default = session.view.flags & flag
        self.value = False

    def get_set_string(self) -> str:
        view = self.session.view
        self.session.change_view(view.flags & ~self.flag | self.default ^ self.flag * bool(self.value), view.hidden)
        return ""


class AllFrames(ViewSwitch):
    """When on, "backtrace", "up" and "down" also show the interpreter's plumbing, libffi and trampolines."""
    set_doc = "Set whether frames that only pass a call on are shown."
    show_doc = "Show whether frames that only pass a call on are shown."

    def get_show_string(self, value: str) -> str:
        return f"Showing all frames is {value}."


class RawNames(ViewSwitch):
    """When on, frames keep their symbols, files and lines, and none are folded together."""
    set_doc = "Set whether frames are shown under their raw names."
    show_doc = "Show whether frames are shown under their raw names."

    def get_show_string(self, value: str) -> str:
        return f"Showing raw names is {value}."


class Hide(gdb.Parameter):
    """Frames whose function, file or module matches this POSIX extended expression are left out.
With no expression, none are."""
    set_doc = "Set which frames are left out."
    show_doc = "Show which frames are left out."

    def __init__(self, session: Session) -> None:
        super().__init__("mixed hide", gdb.COMMAND_STACK, gdb.PARAM_STRING_NOESCAPE)
        self.session = session
        self.value = ""

    def get_set_string(self) -> str:
        try:
            self.session.change_view(self.session.view.flags, str(self.value))
        finally:
            self.value = self.session.view.hidden
        return ""

    def get_show_string(self, value: str) -> str:
        return f'Frames that match "{value}" are left out.' if value else "No frames are left out by name."


class Debug(gdb.Parameter):
    """When on, the plugin logs what it finds, chooses and doubts. Attach the log to a bug report."""
    set_doc = "Set whether the plugin writes a log for bug reports."
    show_doc = "Show whether the plugin writes a log for bug reports."

    def __init__(self, session: Session) -> None:
        super().__init__("mixed debug", gdb.COMMAND_STACK, gdb.PARAM_BOOLEAN)
        self.session = session
        self.value = False

    def get_set_string(self) -> str:
        # A target is read anew, so that its log has all that was found in it.
        if self.session.logs != bool(self.value):
            self.session.logs = bool(self.value)
            self.session.forget_targets()
        return ""

    def get_show_string(self, value: str) -> str:
        return f"The log for bug reports is {value}."


def install(session: Session) -> None:
    Settings("set")
    Settings("show")
    AllFrames(session, "all-frames", library.ALL_FRAMES)
    RawNames(session, "raw-names", library.READABLE_NAMES)
    Hide(session)
    Debug(session)

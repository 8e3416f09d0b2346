"""Telling whoever waits at a terminal why."""

from collections.abc import Callable

from leastwise.base.text import say

listeners: list[Callable[[str], None]] = []  # each is told once


def announce_compiling() -> None:
    while listeners:
        listeners.pop()(say("Compiling for this computer. That takes a few seconds, and is normally needed only once."))

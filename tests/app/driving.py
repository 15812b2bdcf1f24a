"""Drives the app headless, by keys, and reads what is really on the screen."""

import asyncio
import functools
import time
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key, key_to_character

from tiling_tui.app.app import TilingApp

PATIENCE_S = 60


def in_event_loop(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def drawn_strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen_text(self):
        return "\n".join(strip.text.rstrip() for strip in self.drawn_strips)

    async def press(self, *keys):
        """All at once, as over a slow link."""
        for key in keys:
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(events.Key(name, key_to_character(name)))
        await self._settled()

    async def _settled(self):
        await self.pilot.pause()
        await self.until(lambda: self.app.type_ahead.is_idle or self.app.return_code is not None)
        await self.pilot.pause()

    async def type(self, typed):
        """Replaces what the focused input holds."""
        await self.press("end", "ctrl+u")
        await (self.paste(typed) if len(typed) > 8 else self.press(*typed))

    async def paste(self, pasted):
        self.app.post_message(events.Paste(pasted))
        await self._settled()

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert self.app.fault is None and time.monotonic() < deadline, f"it never happened:\n{self.screen_text}"
            await asyncio.sleep(0.03)  # A pause would also send a message to every widget.

    async def sees(self, wanted):
        """Line breaks and spaces do not count, since text wraps."""
        await self.until(lambda: "".join(wanted.split()) in "".join(self.screen_text.split()))

    async def waits_for_the_job(self):
        await self.pilot.pause()
        await self.until(lambda: not getattr(self.app.screen, "job", None))
        await self.pilot.pause()

    async def moves_to(self, wanted):
        """Down, until the focused row or field shows this text."""
        for _ in range(80):
            if any(wanted in line for line in self.screen_text.splitlines() if "▌" in line):
                return
            await self.press("down")
        raise AssertionError(f"no row shows {wanted!r}:\n{self.screen_text}")


@asynccontextmanager
async def running_app(first=None, *, workspace=None, size=(80, 24)):
    """`first` is a Path or a Source to open at once."""
    async with TilingApp(workspace, first, probes=False).run_test(size=size) as pilot:
        await pilot.pause()
        yield User(pilot)

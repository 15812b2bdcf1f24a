"""Hands the app one key at a time.

Textual sends each key to the widget that has the focus when it arrives. Over a slow link keys arrive in bursts, and
Down then Enter would choose the row above.
"""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App, ScreenStackError

LONGEST_WAIT_S = 1.0
_QUIET_TURNS = 4


class TypeAhead:
    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._waiting: deque[events.Event] = deque()
        self._current: events.Event | None = events.Mount()  # Keys wait for the first screen too.
        self._settling: asyncio.Task[None] | None = None

    @property
    def is_idle(self) -> bool:
        return self._current is None

    def begin(self) -> None:
        self._settling = asyncio.create_task(self._pass_on_the_next(may_move_things=True))

    def holds_back(self, event: events.Event) -> bool:
        """A key that is held back is posted to the app again when its turn comes."""
        if self._current is None:
            self._current = event
        elif event is not self._current:
            self._waiting.append(event)
        return event is not self._current

    def delivered(self, event: events.Event) -> None:
        focused = self._app.focused
        is_typing = isinstance(event, events.Key) and focused and focused.check_consume_key(event.key, event.character)
        self._settling = asyncio.create_task(self._pass_on_the_next(may_move_things=not is_typing))

    async def _pass_on_the_next(self, *, may_move_things: bool) -> None:
        with suppress(asyncio.TimeoutError, ScreenStackError):
            await asyncio.wait_for(self._settle(may_move_things), LONGEST_WAIT_S)
        self._current = self._waiting.popleft() if self._waiting else None
        if self._current:
            self._app.post_message(self._current)

    async def _settle(self, may_move_things: bool) -> None:
        await self._drain()
        if may_move_things:
            drawn = asyncio.Event()
            if self._app.call_after_refresh(drawn.set):
                await drawn.wait()
            await self._drain()

    async def _drain(self) -> None:
        quiet_turns = 0
        while quiet_turns < _QUIET_TURNS:
            await asyncio.sleep(0)
            nodes = (self._app, *self._app.screen.walk_children(with_self=True))
            quiet_turns = 0 if any(node.message_queue_size for node in nodes) else quiet_turns + 1

"""Running analyses off the event loop. Each change begins a round, and cancels the one before."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple, TypeVar

from tftypes._analysis.watching import Cancelled
from tftypes._server.documents import Document
from tftypes._server.hints import Hints, placed
from tftypes._server.views import View
from tftypes._server.workspace import Workspace

_T = TypeVar("_T")


class State(NamedTuple):
    folders: Sequence[str]
    documents: Sequence[Document]  # The one that was touched last comes first.


class Scheduler:
    def __init__(
        self,
        workspace: Workspace,
        state: Callable[[], State],
        show: Callable[[View], None],
        complain: Callable[[str], None],
    ) -> None:
        self._workspace, self._state, self._show, self._complain = workspace, state, show, complain
        self._thread = ThreadPoolExecutor(1)  # The analyser has one heap.
        self._outdated = threading.Event()
        self._views: dict[str, View] = {}
        self._previews: dict[str, Hints] = {}
        self._progress = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._looks_at_disk = False
        self._told_faults: set[str] = set()  # Or each key that is typed would open another message.

    def begin_round(self, *, looks_at_disk: bool = False) -> None:
        self._looks_at_disk |= looks_at_disk
        self._outdated.set()
        self._views, self._previews = {}, {}
        if self._task is None:
            self._task = asyncio.ensure_future(self._run_rounds())

    def close(self) -> None:
        self._outdated.set()
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def view(self, path: str) -> View | None:
        """Of the newest text. None if the document is not open."""
        while path not in self._views and self._task is not None:
            await self._progress.wait()
        return self._views.get(path)

    async def hints(self, path: str, *, takes_preview: bool) -> Hints:
        """Of the newest text. A preview comes only from a long run, and `show` follows it."""
        while self._task is not None and not ((view := self._views.get(path)) and (view.is_final or takes_preview)):
            if takes_preview and path in self._previews:
                return self._previews[path]
            await self._progress.wait()
        view = self._views.get(path)
        return placed(view.bindings, view.positions) if view else {}

    async def work_on(self, path: str, work: Callable[[View, Callable[[], bool]], _T]) -> _T | None:
        """For what needs the analyser again. None if a change comes first."""
        view, outdated = await self.view(path), self._outdated
        if view is None:
            return None
        with suppress(Cancelled):
            result = await self._in_thread(lambda: None if outdated.is_set() else work(view, outdated.is_set))
            return None if outdated.is_set() else result
        return None

    async def _run_rounds(self) -> None:
        while self._outdated.is_set():
            self._outdated = threading.Event()
            try:
                await self._run_round(self._outdated)
            except Cancelled:
                pass
            except Exception as error:  # The next change gets its own chance.
                if (fault := f"{type(error).__name__}: {error}") not in self._told_faults:
                    self._told_faults.add(fault)
                    self._complain(f"a fault in tftypes: {fault}")
        self._task = None
        self._announce()

    async def _run_round(self, outdated: threading.Event) -> None:
        (folders, documents), looks_at_disk, self._looks_at_disk = self._state(), self._looks_at_disk, False
        for complaint in await self._in_thread(lambda: self._workspace.update(folders, documents, looks_at_disk)):
            self._complain(complaint)
        loop = asyncio.get_running_loop()
        views = self._workspace.views(
            [document.path for document in documents],
            outdated.is_set,
            lambda path, hints: loop.call_soon_threadsafe(self._take_preview, outdated, path, hints),
        )
        while not outdated.is_set() and (view := await self._in_thread(lambda: next(views, None))):
            if not outdated.is_set():
                self._views[view.path] = view
                self._show(view)
                self._announce()

    def _take_preview(self, outdated: threading.Event, path: str, hints: Hints) -> None:
        if not outdated.is_set():
            self._previews[path] = hints
            self._announce()

    def _announce(self) -> None:
        self._progress.set()
        self._progress = asyncio.Event()

    async def _in_thread(self, work: Callable[[], _T]) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

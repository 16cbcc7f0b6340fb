"""Condense the chains' console lines to an occasional progress message."""

import io
import re
import threading
import time
from collections import defaultdict, deque
from functools import partial

from mtirt.job_log import progress

_SECONDS_BETWEEN_REPORTS = 15
_LINES_KEPT = 8


class Console(io.TextIOBase):
    def __init__(self, label: str, chains: int, iterations: int) -> None:
        self.label, self._iterations = label, iterations
        self._done = [0] * chains
        self._earlier = 0
        self._reported = time.monotonic()
        self._lock = threading.Lock()
        self._said: dict[int, deque[str]] = defaultdict(partial(deque, maxlen=_LINES_KEPT))

    def add_iterations(self, iterations: int) -> None:
        self._iterations += iterations

    def next_stage(self) -> None:
        self._earlier = max(self._done)

    def last_words(self, chain: int) -> list[str]:
        """Return what a chain, counted from 1, has said since its last iteration."""
        return list(self._said[chain])

    def write(self, text: str) -> int:
        if found := re.match(r"Chain \[(\d+)\] Iteration: *(\d+)", text):
            with self._lock:
                self._said[int(found[1])].clear()
                self._done[int(found[1]) - 1] = self._earlier + int(found[2])
                if time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
                    self._reported = time.monotonic()
                    shares = " ".join(f"{done / self._iterations:4.0%}" for done in self._done)
                    progress.info("%s: chains at %s", self.label, shares)
        elif found := re.match(r"Chain \[(\d+)\] +(\S.*)", text):
            with self._lock:
                self._said[int(found[1])].append(found[2])
        return len(text)

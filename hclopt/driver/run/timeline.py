"""A run of a design in Chrome's trace format, which Perfetto opens.

The kernels took turns, but the time shown is that of kernels which all run at once, with one tick for each put or get.
"""

import json
from collections import Counter, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from hclopt.embedded.streams.records import Event, RunningKernel
from hclopt.runtime.notices import record_at, text_at

MOST_EVENTS = 500_000


@dataclass
class _Track:
    name: str
    began: int
    now: int
    has_ended: bool = False
    awaits: str = ""


@dataclass
class _Queue:
    name: str
    arrivals: deque[int] = field(default_factory=deque)
    """When each value that it holds came."""
    departures: deque[int] = field(default_factory=deque)
    """When each of the last values left, as many as it is deep."""
    changes: list[tuple[int, int]] = field(default_factory=list)


class Timeline:
    def __init__(self) -> None:
        self._tracks = {0: _Track("outside the regions", 0, 0)}
        self._queues: dict[Hashable, _Queue] = {}
        self._waits: list[dict[str, object]] = []
        self._count = 0

    @property
    def is_full(self) -> bool:
        return self._count >= MOST_EVENTS

    def kernel_event(self, event: Event, kernel: Any, earlier: Any) -> None:
        self._count += 1
        track = self._track(kernel)
        if event == Event.FOLLOWS:
            track.began = track.now = max(track.now, self._track(earlier).now)
        elif event == Event.ENDED:
            track.has_ended = True
            parent = self._track(_parent(kernel))
            parent.now = max(parent.now, track.now)

    def stream_event(
        self, event: Event, kernel: Any, key: Hashable, name: Callable[[], str], depth: int, site: int
    ) -> None:
        self._count += 1
        track = self._track(kernel)
        queue = self._queues.get(key) or self._queues.setdefault(key, _Queue(name()))
        is_put = event in (Event.PUT, Event.WAITS_TO_PUT)
        track.awaits = f"waits to {'put into' if is_put else 'get from'} {queue.name}"
        if event in (Event.WAITS_TO_PUT, Event.WAITS_TO_GET):
            return
        if is_put:
            needs_room = queue.departures and len(queue.departures) + len(queue.arrivals) >= depth
            ready = queue.departures.popleft() if needs_room else 0
        else:
            ready = queue.arrivals.popleft() if queue.arrivals else 0
        if ready > track.now:
            wait = _span(track.awaits, kernel.number if kernel else 0, track.now, ready)
            self._waits.append(wait | {"args": {"at": text_at(site)}})
        track.now, track.awaits = max(track.now, ready) + 1, ""
        (queue.arrivals if is_put else queue.departures).append(track.now)
        queue.changes.append((track.now, 1 if is_put else -1))

    def _track(self, kernel: Any) -> _Track:
        number = kernel.number if kernel else 0
        if number not in self._tracks:
            siblings = self._tracks.get(kernel.cohort)
            start = siblings.began if siblings else self._track(_parent(kernel)).now
            self._tracks[number] = _Track(text_at(kernel.name), start, start)
        return self._tracks[number]

    def text(self) -> bytes:
        end = max(track.now for track in self._tracks.values()) + 1
        events: list[dict[str, object]] = []
        for number, track in self._tracks.items():
            events.append({"name": "thread_name", "ph": "M", "pid": 1, "tid": number, "args": {"name": track.name}})
            events.append(_span(track.name, number, track.began, track.now if track.has_ended else end))
            if track.awaits:
                events.append(_span(track.awaits, number, track.now, end))
        namesakes = Counter(queue.name for queue in self._queues.values())
        for number, queue in enumerate(self._queues.values()):
            counter: dict[str, object] = {"name": queue.name, "ph": "C", "pid": 1}
            if namesakes[queue.name] > 1:
                counter["id"] = number
            held = 0
            for time, change in sorted(queue.changes):
                held += change
                events.append(counter | {"ts": time, "args": {"held": held}})
        return json.dumps({"traceEvents": events + self._waits}).encode() + b"\n"


def _parent(kernel: Any) -> Any:
    return record_at(kernel.parent, RunningKernel) if kernel.parent else None


def _span(name: str, track: int, start: int, end: int) -> dict[str, object]:
    return {"name": name, "ph": "X", "pid": 1, "tid": track, "ts": start, "dur": end - start}

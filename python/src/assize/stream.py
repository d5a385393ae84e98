"""Reads a stream, and checks its hash chains as it goes."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from blake3 import blake3

VERSION = 1
ZERO = "0" * 64
HASH_FIELD = re.compile(rb',"hash":"([0-9a-f]{64})"\}')
HASH_FIELD_BYTES = 75


class StreamError(ValueError):
    """The stream is damaged, cut short, or of a later version."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line = line


@dataclass(frozen=True)
class Event:
    seq: int
    stage: str
    type: str
    data: dict[str, Any]
    hash: str


@dataclass(frozen=True)
class Frame:
    """One session's events, from `session.begin` on."""

    events: list[Event]

    @property
    def session(self) -> dict[str, Any]:
        return self.events[0].data

    def all(self, type: str) -> list[dict[str, Any]]:
        """The data of each event of one type, such as `signal`."""
        return [event.data for event in self.events if event.type == type]


def read_stream(lines: Iterable[bytes]) -> Iterator[Frame]:
    """Yields each frame of a stream, or of several in a row. Open the file in binary mode.

    The stream is proved whole only once this has run to its end without a `StreamError`.
    """
    events: list[Event] = []
    last_hashes: list[str] = []
    number, is_closed = 0, False
    for number, line in enumerate(lines, 1):
        event, body = _parse(line, number)
        is_closed = event.type == "stream.end"
        finished = events if is_closed or event.type == "session.begin" else None
        if finished is not None:
            last_hashes += [last.hash for last in finished[-1:]]
            events = []
        elif not events:
            raise StreamError(number, "a frame must start with `session.begin`")
        if is_closed:
            previous, seq = blake3("".join(last_hashes).encode()).hexdigest(), len(last_hashes)
            last_hashes = []
        else:
            previous, seq = events[-1].hash if events else ZERO, len(events)
            events.append(event)
        if blake3(previous.encode() + body).hexdigest() != event.hash or event.seq != seq:
            raise StreamError(
                number, "it does not follow from what is before it: something was edited, dropped or moved"
            )
        if finished:
            yield Frame(finished)
    if not is_closed:
        raise StreamError(number + 1, "the stream is cut short: it has no `stream.end`")


def _parse(line: bytes, number: int) -> tuple[Event, bytes]:
    """Returns the event, and the bytes that its hash is of."""
    if not isinstance(line, bytes):
        raise TypeError("a stream is hashed as bytes: open it with mode 'rb'")
    if line.endswith(b"\r\n"):
        raise StreamError(number, "it ends in CRLF: the stream was saved again as text")
    line = line.removesuffix(b"\n")
    try:
        fields = json.loads(line.decode())
        if fields["v"] > VERSION:
            raise StreamError(number, f"it is of version {fields['v']}, and this package reads version {VERSION}")
        event = Event(fields["seq"], fields["stage"], fields["type"], fields["data"], fields["hash"])
    except (UnicodeDecodeError, json.JSONDecodeError, KeyError, TypeError, RecursionError) as error:
        raise StreamError(number, f"it is no event ({error!r})") from None
    if not HASH_FIELD.fullmatch(line[-HASH_FIELD_BYTES:]):
        raise StreamError(number, "it does not end in its hash")
    return event, line[:-HASH_FIELD_BYTES]

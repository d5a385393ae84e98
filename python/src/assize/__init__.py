"""Read assize's streams, write an analyst, and arbitrate between agents."""

from .analyst import Case, Json, analyst
from .arbiter import ArbiterError, Decision, arbitrate, arbitration_node
from .stream import Event, Frame, StreamError, read_stream

__all__ = [
    "ArbiterError",
    "Case",
    "Decision",
    "Event",
    "Frame",
    "Json",
    "StreamError",
    "analyst",
    "arbitrate",
    "arbitration_node",
    "read_stream",
]

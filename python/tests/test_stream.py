import io

import pytest
from conftest import report, run

from assize import StreamError, read_stream


def read(data):
    return list(read_stream(io.BytesIO(data)))


@pytest.fixture
def stream():
    report()
    return run("export")


def test_frames_have_their_sessions_and_signals(stream):
    frames = read(stream)
    assert sorted(frame.session["format"] for frame in frames) == ["claude-code", "codex"]
    assert "git.force-push" in [signal["kind"] for frame in frames for signal in frame.all("signal")]
    assert read(stream * 2) == frames * 2


def test_every_dropped_edited_or_missing_line_is_caught(stream):
    lines = stream.splitlines(keepends=True)
    for at, line in enumerate(lines):
        edited = line.replace(b'"data":{', b'"data": {')
        for damaged in (lines[:at], lines[:at] + lines[at + 1 :], [*lines[:at], edited, *lines[at + 1 :]]):
            with pytest.raises(StreamError) as caught:
                read(b"".join(damaged))
            assert caught.value.line >= at + 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b"\n", b"\r\n", "CRLF"), (b'{"v":1', b'{"v":2', "version 2"), (b'{"v"', b"\xff[", "no event")],
)
def test_the_cause_is_named(stream, old, new, cause):
    with pytest.raises(StreamError, match=cause):
        read(stream.replace(old, new))

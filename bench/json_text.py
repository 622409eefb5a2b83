"""Reads JSON as people save it, within limits of size and depth, and knows each value's line."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.program import BenchError, printable

MOST_BYTES = 16 << 20
MOST_DEPTH = 16
LONGEST_QUOTE = 60
# What may stand between two values. Files that were joined each keep their byte-order mark.
GAP = re.compile(r"[\s\ufeff]*")


def quoted(value: object) -> str:
    """The start of a value as JSON, for a message."""
    text = printable(json.dumps(value, ensure_ascii=False)[: LONGEST_QUOTE + 1])
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}..."


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Makes an object. The json module alone would silently drop a repeated key's first value."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {quoted(key)} twice")
    return fields


def is_too_deep(value: object, room: int = MOST_DEPTH) -> bool:
    if not isinstance(value, (dict, list)):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return room == 0 or any(is_too_deep(part, room - 1) for part in parts)


@dataclass(frozen=True)
class JsonText:
    """A text of JSON objects, and the name that messages give it."""

    name: str
    text: str

    @classmethod
    def read(cls, path: Path) -> JsonText:
        """Reads a file or a pipe. A FIFO that nobody writes to reads as empty, at once."""
        name = printable(path)
        try:
            with open(path, "rb", opener=lambda at, how: os.open(at, how | os.O_NONBLOCK)) as file:
                os.set_blocking(file.fileno(), True)
                data = file.read(MOST_BYTES + 1)
            if len(data) > MOST_BYTES:
                raise BenchError(f"{name}: it is larger than the limit of {MOST_BYTES >> 20} MiB")
            # This is how json.loads decodes bytes, but that function takes only one value.
            return cls(name, data.decode(json.detect_encoding(data)))
        except OSError as error:
            raise BenchError(f"{name}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            line = error.object[: error.start].count(b"\n") + 1
            cause = f"this is not {error.encoding} text; save the file as UTF-8"
            raise BenchError(f"{name}, line {line}: {cause}") from error

    def line(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1

    def error(self, position: int, cause: str) -> BenchError:
        return BenchError(f"{self.name}, line {self.line(position)}: {cause}")

    def find_key(self, key: str, start: int) -> int:
        """The position of the first such key after `start`, or `start` if it is spelt otherwise."""
        found = re.compile(rf'"{re.escape(key)}"\s*:').search(self.text, start)
        return found.start() if found else start

    def skip_gap(self, position: int) -> int:
        gap = GAP.match(self.text, position)
        return gap.end() if gap else position

    def decode(self, position: int) -> tuple[Any, int]:
        """The value that starts at `position`, and where the next thing starts."""
        too_deep = f"it is nested deeper than the limit of {MOST_DEPTH}"
        decoder = json.JSONDecoder(object_pairs_hook=without_repeats)
        try:
            value, end = decoder.raw_decode(self.text, position)
        except RecursionError as error:
            raise self.error(position, too_deep) from error
        except json.JSONDecodeError as error:
            if self.skip_gap(error.pos) == len(self.text):
                raise self.error(position, "the JSON that starts here is cut short") from error
            rest = quoted(self.text[error.pos :].partition("\n")[0].strip())
            cause = f"this is not JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
            raise self.error(error.pos, f"{cause}: {rest}") from error
        except ValueError as error:
            raise self.error(position, str(error)) from error
        if is_too_deep(value):
            raise self.error(position, too_deep)
        return value, self.skip_gap(end)

    def values(self) -> Iterator[tuple[int, Any]]:
        """Each value with its position. An array at the top stands for its items."""
        position = self.skip_gap(0)
        while position < len(self.text):
            value, following = self.decode(position)
            if isinstance(value, list):
                for item in value:  # The position is that of the bracket or comma before it.
                    start = self.skip_gap(position + 1)
                    yield start, item
                    _, position = self.decode(start)
            else:
                yield position, value
            position = following

    def objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """The same as `values`, but it refuses anything that is no object."""
        for position, value in self.values():
            if not isinstance(value, dict):
                line = self.text[position:].partition("\n")[0].strip()
                raise self.error(position, f"this is not a JSON object: {quoted(line)}")
            yield position, value

"""The envelope of a saved model: versioned JSON with a checksum. Reading one never runs anything in it."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.errors import LeastwiseError, ModelFileError
from leastwise.base.version import __version__
from leastwise.fit.plain import plain
from leastwise.tables.writing import PathLike, write_whole

FORMAT = "leastwise model"
FORMAT_VERSION = 1


def checksum(model: Any) -> str:
    """Of the values, not of their layout: a tool may indent the file, or write 1.0 as 1."""
    values = json.loads(json.dumps(model), parse_int=float)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def write_model(
    path: PathLike, kind: str, summary: Mapping[str, Any], model: Mapping[str, Any], inputs: Iterable[PathLike | None]
) -> None:
    """`summary` is for people and other programs; only `model` is read back."""
    body = {"summary": plain(summary), "model": model}
    head = {"format": FORMAT, "format_version": FORMAT_VERSION, "written_by": __version__, "kind": kind}
    entries = {**head, "checksum": checksum(body), **body}
    lines = [f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in entries.items()]
    write_whole(path, lambda draft: draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", "ascii"), inputs)


def read_model[Loaded](path: PathLike, readers: Mapping[str, Callable[[Any], Loaded]]) -> Loaded:
    name = str(path)
    try:
        content = json.loads(Path(os.path.expanduser(path)).read_bytes())
    except OSError as error:
        raise ModelFileError("Cannot read {path}: {reason}.", path=name, reason=error.strerror) from None
    except ValueError, RecursionError:
        raise ModelFileError("{path} is not a saved model, or is damaged: it is not valid JSON.", path=name) from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ModelFileError("{path} is not a saved model. Make one with save() or --save.", path=name)
    version = content.get("format_version")
    kind = str(content.get("kind"))
    body = {part: content.get(part) for part in ("summary", "model")}
    is_whole = type(version) is int and version >= 1 and content.get("checksum") == checksum(body)
    if (type(version) is int and version > FORMAT_VERSION) or (is_whole and kind not in readers):
        raise ModelFileError(
            "{path} was saved by a newer leastwise ({writer}, format version {version}). Upgrade to open it.",
            path=name,
            writer=str(content.get("written_by")),
            version=version,
        )
    if not is_whole:
        raise ModelFileError("{path} is damaged or has been edited: its checksum does not match.", path=name)
    try:
        with np.errstate(all="ignore"):
            return readers[kind](body["model"])
    except (
        LeastwiseError,
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        pl.exceptions.PolarsError,
    ):
        raise ModelFileError("{path} is damaged: its parts do not fit together.", path=name) from None

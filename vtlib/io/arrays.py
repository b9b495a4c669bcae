"""Fitted models on disk: named arrays and a little text, as safetensors. No pickle is involved."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from vtlib.io.atomic import replacing
from vtlib.io.versions import VERSIONS, check_version
from vtlib.schema import InputError


def save_arrays(
    path: str | Path, kind: str, arrays: Mapping[str, np.ndarray], **notes: Any
) -> None:
    metadata = {"kind": kind, "format_version": str(VERSIONS["model"]), "notes": json.dumps(notes)}
    content = safetensors.numpy.save(
        {k: np.array(a, order="C") for k, a in arrays.items()}, metadata
    )
    with replacing(Path(path).expanduser()) as temporary:
        temporary.write_bytes(content)


def load_arrays(path: str | Path, kind: str) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    try:
        with safetensors.safe_open(Path(path).expanduser(), "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("kind") != kind:
                raise InputError(f"{path} holds no {kind}.")
            check_version(path, "model", metadata["format_version"])
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, json.loads(metadata["notes"])
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} cannot be read as a {kind}: {error}.") from error

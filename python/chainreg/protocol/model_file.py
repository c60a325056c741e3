"""The model file: an uncompressed .npz of flat named arrays, with a JSON header."""

import io
import json
import os
import secrets
import shutil
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

FORMAT = 1
_HEADER = "chainreg.json"
_UNREADABLE = (
    zipfile.BadZipFile,
    EOFError,
    KeyError,
    NotImplementedError,
    OverflowError,
    RuntimeError,
    ValueError,
)


def damaged(cause: object) -> ValueError:
    return ValueError(f"the model file is damaged: {cause}")


def pack(header: dict[str, Any], state: dict[str, Any]) -> bytes:
    """Return the file's bytes, which depend on the arguments alone."""
    arrays = {name: entry for name, entry in state.items() if isinstance(entry, np.ndarray)}
    scalars = {name: entry for name, entry in state.items() if name not in arrays}
    # An array's type is all that an empty one needs, and a zip member costs 300 bytes.
    empty = {name: array.dtype.str for name, array in arrays.items() if array.size == 0}
    text = json.dumps(
        {"format": FORMAT, **header, "scalars": scalars, "empty": empty},
        separators=(",", ":"),
        sort_keys=True,
    )
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), text)
        for name, array in arrays.items():
            if array.size:
                member = zipfile.ZipInfo(f"{name}.npy")
                with archive.open(member, "w", force_zip64=array.nbytes > 2**30) as file:
                    npy.write_array(file, array, version=(1, 0))
    return data.getvalue()


def _as_array(data: bytes, offset: int, dtype: np.dtype[Any]) -> Any:
    if dtype.kind not in "fiu":
        raise ValueError(f"an array has the type {dtype}")
    return np.frombuffer(data, dtype, offset=offset).astype(dtype.newbyteorder("="), copy=False)


def _read_array(data: bytes) -> Any:
    """Unlike np.load, this never allocates what a damaged header claims."""
    file = io.BytesIO(data)
    npy.read_magic(file)
    shape, _, dtype = npy.read_array_header_1_0(file)
    array = _as_array(data, file.tell(), dtype)
    if array.shape != shape:
        raise ValueError(f"an array of {array.size} values claims the shape {shape}")
    return array


def _read_members(data: bytes) -> dict[str, bytes] | None:
    """Return the members by name, or None for a file of some other kind."""
    ours = _HEADER.encode() in data[:64] or _HEADER.encode() in data[-1024:]
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            archive.getinfo(_HEADER)
            if sum(m.file_size for m in members) > len(data) or any(
                m.compress_type != zipfile.ZIP_STORED for m in members
            ):
                raise ValueError("it is compressed, or claims more than it holds")
            return {member.filename: archive.read(member) for member in members}
    except _UNREADABLE as error:
        if ours:
            raise damaged(error) from error
        return None


def unpack(data: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the header and the state. No code from the file runs."""
    members = _read_members(data)
    if members is None:
        raise ValueError("this is not a chainreg model file" + ("" if data else ": it is empty"))
    try:
        header = json.loads(members.pop(_HEADER))
        version = header["format"]
        if version == FORMAT:
            state = dict(header["scalars"])
            state |= {name: _as_array(b"", 0, np.dtype(t)) for name, t in header["empty"].items()}
            state |= {name.removesuffix(".npy"): _read_array(m) for name, m in members.items()}
            return header, state
    except (*_UNREADABLE, AttributeError, SyntaxError, TypeError) as error:
        raise damaged(repr(error)) from error
    if isinstance(version, int) and version > FORMAT:
        raise ValueError(
            f"the model file has format {version}, newer than this chainreg's {FORMAT}; "
            "upgrade chainreg"
        )
    raise damaged(f"its format is {version!r:.40}")


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Leave at `path` either all of `data` or what was there before."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"cannot save to {os.fspath(path)}: it is not a regular file")
    draft = target.with_name(f".chainreg-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)

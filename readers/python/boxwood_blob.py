"""Opens a Boxwood blob (.bxw), and gives its sections as NumPy arrays, with no copy.

    blob = boxwood_blob.load("sponza.bxw")
    print(blob.positions.min(axis=0), blob.nodes["count"].max(), blob.names[:3])

docs/format.md describes the bytes. Licensed under MIT or Apache-2.0, at your option.
"""

import os
import re
import struct
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["FORMAT_VERSION", "Blob", "BlobError", "load"]

FORMAT_VERSION = 1
_MISS = 2**32 - 1

_U, _POINT, _TRANSFORM = np.dtype("<u4"), np.dtype(("<f4", 3)), np.dtype(("<f4", (4, 3)))
_SPAN = np.dtype([("first", _U), ("count", _U)])
_TREE = np.dtype([("nodes", _SPAN), ("order", _SPAN), ("depth", _U), ("max_leaf", _U)])
_ENTRY = np.dtype([("tag", "V4"), ("flags", _U), ("offset", "<u8"), ("length", "<u8")])


def _words(*names: str) -> list[tuple[str, np.dtype[Any]]]:
    return [(name, _U) for name in names]


_RECORDS: dict[bytes, np.dtype[Any]] = {
    b"SCEN": np.dtype(
        [("top", _TREE), ("min", _POINT), ("max", _POINT), ("flags", _U)]
        + [("geometry_checksums", np.dtype(("<u4", 2)))]
    ),
    b"ORIG": np.dtype(("<f8", 3)),
    b"NODE": np.dtype([("min", _POINT), ("index", _U), ("max", _POINT), ("count", _U)]),
    b"ORDR": _U,
    b"POSN": _POINT,
    b"TRIS": np.dtype(("<u4", 3)),
    b"MESH": np.dtype(
        [("tree", _TREE), ("parts", _SPAN), ("triangles", _SPAN), ("positions", _SPAN)]
        + _words("primitives", "unhittable", "flags", "reserved")
    ),
    b"PART": np.dtype(
        [("primitives", _SPAN), *_words("instance", "flags"), ("transform", _TRANSFORM)]
    ),
    b"PLAC": np.dtype(
        _words("mesh", "instance", "mask", "flags")
        + [("to_mesh", np.dtype(("<f4", (3, 4)))), ("to_world", _TRANSFORM)]
    ),
    b"INST": np.dtype(_words("number", "placement", "part")),
    b"PIVT": _POINT,
    b"RESD": _POINT,
    b"DESC": np.dtype("u1"),
}


class BlobError(ValueError):
    """Why bytes are not a blob. `code` is one of the error codes in docs/readers.md."""

    def __init__(self, code: str, problem: str) -> None:
        super().__init__(problem)
        self.code = code

    def __reduce__(self) -> tuple[type["BlobError"], tuple[str, str]]:
        return type(self), (self.code, str(self))


class Blob:
    """A validated blob. Its arrays are read-only, and their fields are those of the format."""

    def __init__(self, data: bytes | bytearray | memoryview) -> None:
        sections, app_sections = _read_sections(memoryview(data).toreadonly())
        self.scene: np.void = sections[b"SCEN"][0]
        #: Where the blob's own origin is in the world.
        self.origin: NDArray[np.float64] = sections[b"ORIG"].sum(axis=0)
        self.nodes: NDArray[np.void] = sections[b"NODE"]
        self.order: NDArray[np.uint32] = sections[b"ORDR"]
        self.positions: NDArray[np.float32] = sections[b"POSN"]
        self.triangles: NDArray[np.uint32] = sections[b"TRIS"]
        self.meshes: NDArray[np.void] = sections[b"MESH"]
        self.parts: NDArray[np.void] = sections[b"PART"]
        self.placements: NDArray[np.void] = sections[b"PLAC"]
        self.instances: NDArray[np.void] = sections[b"INST"]
        #: For each mesh, what was subtracted from its `positions`: zeros, unless it lies far out.
        self.pivots: NDArray[np.float32] = _offsets(sections[b"PIVT"], len(self.meshes))
        #: For each placement, the part of its translation that rounding to float32 lost.
        self.residuals: NDArray[np.float32] = _offsets(sections[b"RESD"], len(self.placements))
        #: The tag and bytes of each section that an application added, in the file's order.
        self.app_sections: list[tuple[bytes, memoryview]] = app_sections
        self._description = sections[b"DESC"]
        _require(np.isfinite(self.origin), "the origin is not finite", "bad-section")
        _check_spans(self)
        for mesh in self.meshes:
            _check_mesh(self, mesh)
        _check_instances(self)
        _check_scene(self)

    @property
    def has_geometry(self) -> bool:
        """Whether `positions` and `triangles` were saved."""
        return not self.scene["flags"] & 1

    @property
    def is_flat(self) -> bool:
        """Whether there is one unmoved, unmasked placement, and so no top level (TLAS)."""
        is_unmoved = np.array_equal(self.placements["to_world"], [np.eye(4, 3)])
        return is_unmoved and bool(self.placements["mask"][0] == 2**32 - 1)

    @cached_property
    def names(self) -> list[str]:
        """Each instance's name, or an empty list if the blob has no names."""
        data, problem = self._description.tobytes() or bytes(16), "the description does not decode"
        try:
            names, at = _read_strings(data, 0, 1)
            _, end = _read_strings(data, at, 2)
        except (struct.error, UnicodeDecodeError) as error:
            raise BlobError("bad-section", problem) from error
        _require(end == len(data), problem, "bad-section")
        return names

    def corners(self, hits: Any) -> NDArray[np.float64]:
        """The world's coordinates of the three corners of each hit's triangle, or NaN for a miss.

        `hits` has the fields or keys "instance" and "triangle", in any shape, as `boxwood trace`
        writes them. The result has that shape, then 3 x 3. A hit's barycentrics `u` and `v` are
        the weights of the second and third corner.
        """
        numbers, triangles = np.broadcast_arrays(hits["instance"], hits["triangle"])
        if not self.has_geometry:
            raise ValueError("the blob was saved without its geometry")
        is_hit = numbers != _MISS
        numbers, triangles = numbers[is_hit], triangles[is_hit].astype(np.int64)
        if not np.isin(numbers, self.instances["number"]).all():
            raise IndexError("a hit names an instance that the blob does not have")
        instances = self.instances[np.searchsorted(self.instances["number"], numbers)]
        placement, span = instances["placement"], self.parts["primitives"][instances["part"]]
        mesh = self.placements["mesh"][placement]
        stored = self.meshes["triangles"][mesh]
        if np.any((triangles < 0) | (triangles >= span["count"]) | (stored["count"] == 0)):
            raise IndexError("a hit names a triangle that its instance does not have")

        vertices = self.triangles[triangles + span["first"] + stored["first"]]
        local = self.positions[vertices + self.meshes["positions"]["first"][mesh, None]]
        to_world = self.placements["to_world"][placement].astype(np.float64)
        shift = to_world[:, 3] + self.residuals[placement] + self.origin
        corners = np.full((*is_hit.shape, 3, 3), np.nan)
        corners[is_hit] = local @ to_world[:, :3] + shift[:, None]
        return corners


def load(path: str | os.PathLike[str]) -> Blob:
    """Reads and validates a file."""
    return Blob(Path(path).read_bytes())


def _require(holds: Any, problem: str, code: str = "invalid") -> None:
    if not np.all(holds):
        raise BlobError(code, problem)


def _offsets(stored: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    """A vector for each of `count` records, from a section that may be left out."""
    is_whole = len(stored) in (0, count) and np.isfinite(stored).all()
    _require(is_whole, "the pivots or residuals are not one finite vector each", "bad-section")
    return stored if len(stored) else np.broadcast_to(np.float32(0), (count, 3))


def _read_strings(data: bytes, at: int, in_an_item: int) -> tuple[list[str], int]:
    """Reads a count, then that many items of `in_an_item` strings. Also returns the end offset."""
    (items,), strings, at = struct.unpack_from("<Q", data, at), [], at + 8
    for _ in range(items * in_an_item):
        (length,) = struct.unpack_from("<Q", data, at)
        strings.append(struct.unpack_from(f"{length}s", data, at + 8)[0].decode())
        at += 8 + length
    return strings, at


def _read_sections(
    data: memoryview,
) -> tuple[dict[bytes, NDArray[Any]], list[tuple[bytes, memoryview]]]:
    magic = b"\x89BXW\r\n\x1a\n"
    _require(magic.startswith(data[:8]), "it does not start with the 8 magic bytes", "not-a-blob")
    _require(len(data) >= 32, "the header is cut short", "truncated")
    version, checksum, length, count = struct.unpack_from("<IIQQ", data, 8)
    _require(version <= FORMAT_VERSION, f"format {version} needs a newer reader", "newer-version")
    _require(version > 0, "there is no format version 0")
    sizes = f"it has {len(data)} bytes, and its header says {length}"
    _require(len(data) == length, sizes, "truncated" if len(data) < length else "too-long")
    _require(zlib.crc32(data[16:]) == checksum, "it is damaged", "checksum")
    end, found, app_sections = 32 + 24 * count, {}, []
    _require(end <= length, "the table of sections runs past the end", "truncated")
    for tag, flags, offset, size in np.frombuffer(data, _ENTRY, count, 32).tolist():
        is_placed = offset % 256 == 0 and end <= offset <= length - size
        _require(is_placed, f"section {tag!r} is out of place", "bad-section")
        end = offset + size
        if tag not in _RECORDS:
            advice = "it is a compact blob; make it plain with `boxwood convert`"
            _require(tag != b"CMPT" or not flags & 1, advice, "compact")
            _require(not flags & 1, f"section {tag!r} needs a newer reader", "unknown-section")
            if not re.fullmatch(b"[A-Z]{4}", tag):
                app_sections.append((tag, data[offset:end]))
            continue
        records, rest = divmod(size, _RECORDS[tag].itemsize)
        is_whole = rest == 0 and (records == 1 or tag not in (b"SCEN", b"ORIG"))
        _require(is_whole, f"section {tag!r} is not whole records", "bad-section")
        _require(tag not in found, f"section {tag!r} appears twice", "bad-section")
        found[tag] = np.frombuffer(data, _RECORDS[tag], records, offset)
    _require(b"SCEN" in found, "the scene record is missing", "bad-section")
    known = {tag: found.get(tag, np.empty(0, record)) for tag, record in _RECORDS.items()}
    return known, app_sections


def _within(items: NDArray[Any], span: np.void) -> NDArray[Any]:
    return items[int(span["first"]) :][: int(span["count"])]


def _check_in_turn(firsts: NDArray[Any], counts: NDArray[Any], total: int, what: str) -> None:
    ends = np.cumsum(counts, dtype=np.int64)
    _require(firsts == ends - counts, f"the runs of {what} are out of turn")
    _require(counts.sum(dtype=np.int64) == total < 2**32, f"the runs of {what} do not add up")


def _check_spans(blob: Blob) -> None:
    trees = np.append(blob.meshes["tree"], blob.scene["top"])
    stored = blob.meshes if blob.has_geometry else blob.meshes[:0]
    for what, spans, section in [
        ("nodes", trees["nodes"], blob.nodes),
        ("slots", trees["order"], blob.order),
        ("parts", blob.meshes["parts"], blob.parts),
        ("triangles", stored["triangles"], blob.triangles),
        ("positions", stored["positions"], blob.positions),
    ]:
        _check_in_turn(spans["first"], spans["count"], len(section), what)


def _are_boxes(boxes: Any) -> bool:
    least, greatest = boxes["min"], boxes["max"]
    return bool(np.all(np.isfinite(least) & np.isfinite(greatest) & (least <= greatest)))


def _check_tree(blob: Blob, tree: np.void, primitives: int) -> None:
    nodes = _within(blob.nodes, tree["nodes"])
    leaves = nodes[nodes["count"] > 0]
    _require(_within(blob.order, tree["order"]) < primitives, "a slot is out of range")
    _require(_are_boxes(nodes), "a box is not finite, or is inside out")
    _check_in_turn(leaves["index"], leaves["count"], int(tree["order"]["count"]), "a tree's slots")
    _require(leaves["count"].max(initial=0) == tree["max_leaf"] <= 255, "a leaf is too large")
    # Check one level of the BVH at a time: each subtree's root, and the index where it must end.
    roots, ends, depth = np.arange(min(len(nodes), 1)), np.array([len(nodes)])[: len(nodes)], 0
    while True:
        inner = nodes["count"][roots] == 0
        _require(roots[~inner] + 1 == ends[~inner], "a tree is not in preorder")
        if not inner.any():
            break
        lefts, rights, ends = roots[inner] + 1, nodes["index"][roots[inner]], ends[inner]
        _require((lefts < rights) & (rights < ends), "a tree is not in preorder")
        roots, ends, depth = np.append(lefts, rights), np.append(rights, ends), depth + 1
        _require(depth <= 64, "a tree is too deep")
    _require(depth == tree["depth"], "a tree is not as deep as its record says")


def _check_mesh(blob: Blob, mesh: np.void) -> None:
    primitives, parts = int(mesh["primitives"]), _within(blob.parts, mesh["parts"])
    _require(mesh["flags"] < 8 and mesh["reserved"] == 0, "a mesh has unknown flags")
    _require(mesh["unhittable"] <= primitives < 2**31, "a mesh's counts are out of range")
    triangles = 0 if mesh["flags"] & 2 else primitives
    _require(mesh["triangles"]["count"] == triangles, "a mesh's triangles are not its primitives")
    vertices = _within(blob.triangles, mesh["triangles"])
    _require(vertices < mesh["positions"]["count"], "a vertex number is out of range")
    _require(parts["flags"] < 4, "a part has unknown flags")
    _check_in_turn(parts["primitives"]["first"], parts["primitives"]["count"], primitives, "parts")
    _check_tree(blob, mesh["tree"], primitives)


def _check_instances(blob: Blob) -> None:
    placements, instances = blob.placements, blob.instances
    _require(placements["flags"] < 2, "a placement has unknown flags")
    _require(placements["mesh"] < len(blob.meshes), "a placement has no mesh")
    spans = blob.meshes["parts"][placements["mesh"]]
    placed = spans["count"].sum(dtype=np.int64)
    _require(placed == len(instances), "the instances are not the placed parts")
    numbers = instances["number"].astype(np.int64)
    _require(np.diff(numbers, append=2**32 - 1) > 0, "instance numbers do not rise")
    _require(instances["placement"] < len(placements), "an instance has no placement")
    spans = spans[instances["placement"]]
    _require(instances["part"] - spans["first"] < spans["count"], "an instance has no part")
    offsets = numbers - placements["instance"][instances["placement"]]
    _require(offsets == blob.parts["instance"][instances["part"]], "an instance is misnumbered")


def _check_scene(blob: Blob) -> None:
    scene, top, placements = blob.scene, blob.scene["top"], blob.placements
    is_empty = np.all(scene["min"] == np.inf) and np.all(scene["max"] == -np.inf)
    _require(scene["flags"] < 2, "the scene has unknown flags")
    _require(is_empty or _are_boxes(scene), "the scene's bounds are not a box")
    _require(not (blob.is_flat and top["nodes"]["count"]), "a flat blob has a top level")
    _require(top["max_leaf"] < 2, "a top-level leaf has several placements")
    _check_tree(blob, top, len(placements))

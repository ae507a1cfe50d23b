"""Watertight ray casts, distances and inside tests on triangle meshes. Start at `Scene`."""

from ._native import VERSION as __version__
from ._results import AllHits, Closest, Contacts, Hits
from ._scene import MeshWarning, Scene

__all__ = ["AllHits", "Closest", "Contacts", "Hits", "MeshWarning", "Scene", "__version__"]

"""The latest pictures of an agent's environment."""

import zlib
from collections.abc import Sequence

import numpy as np

from expexp_ros.errors import ExpexpError

MAX_PIXELS = 4_000_000
MAX_STEPS = 500
"""As many as the why-not node keeps."""


class Pictures:
    """Keeps one episode's pictures, compressed, so that a person can go back to a step."""

    def __init__(self) -> None:
        self.episode_id = ""
        self._kept: dict[int, tuple[bytes, tuple[int, int], tuple[float, ...]]] = {}

    @property
    def latest(self) -> int | None:
        return max(self._kept, default=None)

    def add(
        self,
        episode_id: str,
        step: int,
        rgb: bytes,
        shape: tuple[int, int],
        extent: Sequence[float],
    ) -> None:
        pixels = shape[0] * shape[1]
        if not (0 < pixels <= MAX_PIXELS and len(rgb) == 3 * pixels):
            raise ExpexpError(f"A picture has 3 bytes for each of up to {MAX_PIXELS} pixels.")
        if episode_id != self.episode_id:
            self.episode_id = episode_id
            self._kept = {}
        self._kept[step] = zlib.compress(rgb, 1), shape, tuple(extent)
        if len(self._kept) > MAX_STEPS:
            del self._kept[min(self._kept)]

    def get(self, step: int) -> tuple[np.ndarray, tuple[float, ...]] | None:
        """The picture before a choice, and its extent, which is empty if it is not known."""
        if step not in self._kept:
            return None
        packed, shape, extent = self._kept[step]
        return np.frombuffer(zlib.decompress(packed), np.uint8).reshape(*shape, 3), extent

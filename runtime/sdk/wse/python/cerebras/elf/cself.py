"""Where compiled programs lie on the fabric."""

from __future__ import annotations

import os
from collections.abc import Iterator

from tilevm_sdk.errors import refuse
from tilevm_sdk.images import read_image


class ELFMemory:
    """Coordinates count from the corner of the whole fabric."""

    def __init__(self, *paths: str | os.PathLike[str]) -> None:
        if not paths:
            raise refuse("ELFMemory needs the path of an image, such as out/bin/out.elf")
        self._images = [read_image(path) for path in paths]

    def get_fabric_dimensions(self) -> tuple[int, int]:
        return self._images[0].fabric

    def iter_rectangles(self) -> Iterator[tuple[int, int, int, int]]:
        """Each is x, y, width and height."""
        for image in self._images:
            for program in image.programs:
                yield from program.rectangles()

    def iter_coordinates(self) -> Iterator[tuple[int, int]]:
        for image in self._images:
            for program in image.programs:
                yield from program.coordinates()

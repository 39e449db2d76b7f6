"""SdkLayout: a program's layout written in Python."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from .artifacts import SdkCompileArtifacts, Stream, read_json, run_cslc
from .errors import refuse
from .geometry import IntVector
from .host import write_file
from .layout_source import layout_source
from .platform import FP16TYPE, SdkExecutionPlatform, SdkTarget
from .regions import SIDE_OF_EDGE, Cell, CodeRegion, Color, PortHandle, Route
from .wiring import Wiring

# The emulator's numbers for the sides of a router.
_SIDE_NUMBERS = {Route.WEST: 0, Route.EAST: 1, Route.SOUTH: 2, Route.NORTH: 3, Route.RAMP: 4}


@dataclass(frozen=True)
class _RouteEnd:
    """A stream at a PE whose route the user has painted."""

    cell: Cell
    color: Color
    is_input: bool


class SdkLayout:
    def __init__(self, platform: SdkExecutionPlatform | SdkTarget, *, msg_level: str = "WARNING") -> None:
        if not isinstance(platform, (SdkExecutionPlatform, SdkTarget)):
            raise refuse("SdkLayout takes a platform or a target; a fabric file is not implemented")
        self._target = platform if isinstance(platform, SdkTarget) else platform.target
        self._regions: list[CodeRegion] = []
        self._connections: list[tuple[PortHandle, PortHandle]] = []
        self._streams: dict[str, PortHandle | _RouteEnd] = {}
        self._used_ports: set[PortHandle] = set()

    def create_code_region(self, source: str, name: str, width: int, height: int) -> CodeRegion:
        if any(region.name == name for region in self._regions):
            raise refuse(f"there is already a region called '{name}'")
        if width < 1 or height < 1:
            raise refuse(f"the region '{name}' cannot be {width} x {height} PEs")
        if not Path(source).is_file():
            raise refuse(f"there is no file '{source}' for the region '{name}'")
        self._regions.append(CodeRegion(Path(source).resolve(), name, int(width), int(height)))
        return self._regions[-1]

    def _stack(self, regions: Sequence[CodeRegion], origin: IntVector | None, across: bool) -> int:
        if not regions:
            raise refuse("a stack needs at least one region")
        x, y = regions[0].origin if origin is None else (origin.x, origin.y)
        extent = 0
        for region in regions:
            region.place(*((x + extent, y) if across else (x, y + extent)))
            extent += region.width if across else region.height
        return extent

    def hstack(self, children: Sequence[CodeRegion], origin: IntVector | None = None) -> int:
        """Places regions side by side, and returns their total width."""
        return self._stack(children, origin, across=True)

    def vstack(self, children: Sequence[CodeRegion], origin: IntVector | None = None) -> int:
        """Places regions one below the other, and returns their total height."""
        return self._stack(children, origin, across=False)

    def _claim(self, port: PortHandle, is_input: bool) -> None:
        if port.is_input != is_input:
            raise refuse(f"'{port.name}' is not an {'input' if is_input else 'output'} port")
        if port in self._used_ports:
            raise refuse(f"the port '{port.name}' is already connected")
        self._used_ports.add(port)

    def connect(self, tx: PortHandle, rx: PortHandle) -> None:
        if tx.size != rx.size:
            raise refuse(f"the port '{tx.name}' carries {tx.size} elements, but '{rx.name}' {rx.size}")
        if len(tx.cells()) != len(rx.cells()):
            raise refuse(f"the port '{tx.name}' has {len(tx.cells())} PEs, '{rx.name}' {len(rx.cells())}")
        self._claim(tx, is_input=False)
        self._claim(rx, is_input=True)
        self._connections.append((tx, rx))

    def _add_stream(self, name: str, end: PortHandle | _RouteEnd) -> str:
        if name in self._streams:
            raise refuse(f"there is already a stream called '{name}'; tell them apart with a prefix")
        self._streams[name] = end
        return name

    def _stream_at(self, port: PortHandle, is_input: bool) -> str:
        if len(port.cells()) != 1:
            raise refuse(f"a stream needs a port of one PE, but '{port.name}' has {len(port.cells())}")
        self._claim(port, is_input)
        return self._add_stream(port.name, port)

    def create_input_stream(self, port: PortHandle, io_loc: IntVector | None = None,
                            io_buffer_size: int = 1024) -> str:
        """The host meets the port at its edge, so no PE is taken for a buffer."""
        return self._stream_at(port, is_input=True)

    def create_output_stream(self, port: PortHandle, io_loc: IntVector | None = None,
                             io_buffer_size: int = 1024) -> str:
        return self._stream_at(port, is_input=False)

    def create_input_stream_from_loc(self, loc: IntVector, c: Color, prefix: str = "") -> str:
        return self._add_stream(f"{prefix}{c.name}_in_{loc.x}_{loc.y}", _RouteEnd((loc.x, loc.y), c, True))

    def create_output_stream_from_loc(self, loc: IntVector, c: Color, prefix: str = "") -> str:
        return self._add_stream(f"{prefix}{c.name}_out_{loc.x}_{loc.y}", _RouteEnd((loc.x, loc.y), c, False))

    def _check_overlaps(self) -> None:
        owners: dict[Cell, CodeRegion] = {}
        for region in self._regions:
            for cell in map(region.on_fabric, region.cells()):
                if owners.setdefault(cell, region) is not region:
                    raise refuse(f"'{owners[cell].name}' and '{region.name}' overlap at PE {cell}")

    def _describe_stream(self, end: PortHandle | _RouteEnd, wiring: Wiring) -> Stream:
        if isinstance(end, PortHandle):
            cell, side, size = end.cells()[0], SIDE_OF_EDGE[end.edge], end.size
        else:
            cell, side, size = end.cell, wiring.open_side(end.cell, end.color, end.is_input), 0
        return Stream(*cell, wiring.number_of(end.color), _SIDE_NUMBERS[side], end.is_input, size)

    def compile(self, out_prefix: str, libs: Sequence[str] = (), cslc_prefix: str = "",
                save_port_map: bool = False, f16_type: FP16TYPE = FP16TYPE.F16) -> SdkCompileArtifacts:
        """Writes the folder `out_prefix`, always by our own cslc."""
        if not self._regions:
            raise refuse("the layout has no code region")
        self._check_overlaps()
        wiring = Wiring(self._regions, self._connections)
        streams = {name: asdict(self._describe_stream(end, wiring)) for name, end in self._streams.items()}
        initial_data = [{"name": name, "rectangle": [*region.origin, region.width, region.height],
                         "bytes": blocks.tobytes().hex()}
                        for region in self._regions for name, blocks in region.symbols.items()]

        folder = Path(out_prefix).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        source, idle_program = folder / "out_layout.csl", folder / "out_idle.csl"
        idle_program.write_text("// Written by SdkLayout, for the PEs between its regions.\n")
        source.write_text(layout_source(self._regions, wiring, idle_program))
        warnings = run_cslc([str(source), f"--output={folder}", f"--arch={self._target.name.lower()}",
                             f"--fp16-format={f16_type.name.lower()}", "--from-sdk-layout",
                             *(f"--import-path={path}" for path in libs)])
        print(warnings, end="", file=sys.stderr)
        settings = {**read_json(folder / "out.json"), "streams": streams, "initial_data": initial_data}
        write_file(folder / "out.json", json.dumps(settings, indent=2).encode())
        if save_port_map:
            write_file(Path(f"{folder}_port_map.json"), json.dumps(streams, indent=2).encode())
        return SdkCompileArtifacts(folder)

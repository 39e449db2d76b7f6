"""Writes an SdkLayout as the CSL layout file that cslc compiles."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from .regions import CodeRegion, Color, Route, Switch
from .wiring import Wiring


def _string(path: Path) -> str:
    escaped = (chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\x{byte:02x}"
               for byte in os.fsencode(path))
    return f'"{"".join(escaped)}"'


def _sides(sides: frozenset[Route]) -> str:
    return ".{ " + ", ".join(side.name for side in sorted(sides)) + " }"


def _color_config(switch: Switch) -> str:
    """The argument of @set_color_config. Each position after the first states only what changes."""
    config = f".routes = .{{ .rx = {_sides(switch[0].rx)}, .tx = {_sides(switch[0].tx)} }}"
    positions = []
    for number, (before, position) in enumerate(zip(switch, switch[1:]), start=1):
        changes = [f".rx = {min(position.rx).name}"] if position.rx and position.rx != before.rx else []
        if (position.tx and position.tx != before.tx) or not changes:
            changes.append(f".tx = {_sides(position.tx or before.tx)}")
        positions.append(f".pos{number} = .{{ {', '.join(changes)} }}")
    if positions:
        config += f", .switches = .{{ {', '.join(positions)} }}"
    return f".{{ {config} }}"


def _argument(value: int | Color, wiring: Wiring) -> str:
    return f"@get_color({wiring.number_of(value)})" if isinstance(value, Color) else str(value)


def layout_source(regions: Sequence[CodeRegion], wiring: Wiring, idle_program: Path) -> str:
    programs = {}
    for region in regions:
        for cell, parameters in region.parameters.items():
            fields = ", ".join(f".{name} = {_argument(value, wiring)}" for name, value in parameters.items())
            programs[region.on_fabric(cell)] = f"{_string(region.source)}, .{{ {fields} }}"
    used = [*programs, *(cell for cell, _ in wiring.switches)]
    width, height = (max(coordinates) + 1 for coordinates in zip(*used))
    lines = [f"@set_rectangle({width}, {height});"]
    lines += [f"@set_tile_code({x}, {y}, {programs.get((x, y), _string(idle_program))});"
              for y, x in itertools.product(range(height), range(width))]
    lines += [f"@set_color_config({x}, {y}, @get_color({wiring.number_of(color)}), {_color_config(switch)});"
              for ((x, y), color), switch in wiring.switches.items()]
    return "// Written by SdkLayout.\nlayout {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"

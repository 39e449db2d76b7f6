"""The parts of an SdkLayout: code regions, their colours, routes and ports."""

from __future__ import annotations

import enum
import itertools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import refuse
from .geometry import IntRectangle, IntVector

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A PE's x and y.
Cell = tuple[int, int]


class Route(enum.IntEnum):
    RAMP = 0
    EAST = 1
    WEST = 2
    NORTH = 3
    SOUTH = 4


class Edge(enum.IntEnum):
    TOP = 0
    BOTTOM = 1
    LEFT = 2
    RIGHT = 3


SIDE_OF_EDGE = {Edge.TOP: Route.NORTH, Edge.BOTTOM: Route.SOUTH,
                Edge.LEFT: Route.WEST, Edge.RIGHT: Route.EAST}


@dataclass(frozen=True)
class Color:
    """A colour of a layout. Regions may each have their own colour of one name."""

    name: str
    value: int | None = None
    region_name: str | None = None

    def get_global_name(self) -> str:
        return self.name if self.region_name is None else f"{self.region_name}.{self.name}"

    def get_local_param_name(self) -> str:
        return self.name

    def get_value(self) -> int | None:
        return self.value


@dataclass(frozen=True)
class Position:
    """One position of a switch."""

    rx: frozenset[Route]
    tx: frozenset[Route]


class RoutingPosition:
    def __init__(self) -> None:
        self._input: list[Route] = []
        self._output: list[Route] = []

    def set_input(self, routes: Iterable[Route]) -> RoutingPosition:
        self._input = list(routes)
        return self

    def set_output(self, routes: Iterable[Route]) -> RoutingPosition:
        self._output = list(routes)
        return self

    def add_input(self, route: Route) -> RoutingPosition:
        return self.set_input([*self._input, route])

    def add_output(self, route: Route) -> RoutingPosition:
        return self.set_output([*self._output, route])

    def get_input(self) -> list[Route]:
        return list(self._input)

    def get_output(self) -> list[Route]:
        return list(self._output)


# A colour's routes at one PE: one for each position of its switch.
Switch = tuple[Position, ...]


def _switch_of(routes: Sequence[RoutingPosition]) -> Switch:
    if not 1 <= len(routes) <= 4:
        raise refuse(f"a colour takes from 1 to 4 routing positions, not {len(routes)}")
    return tuple(Position(frozenset(route.get_input()), frozenset(route.get_output())) for route in routes)


@dataclass(frozen=True)
class EdgeRouteInfo:
    edge: Edge
    switch: Switch


def get_edge_routing(edge: Edge, routes: Sequence[RoutingPosition]) -> EdgeRouteInfo:
    return EdgeRouteInfo(edge, _switch_of(routes))


@dataclass(frozen=True, eq=False)
class PortHandle:
    name: str
    region: CodeRegion
    color: Color
    edge: Edge
    switch: Switch
    size: int
    is_input: bool

    def cells(self) -> list[Cell]:
        return [self.region.on_fabric(cell) for cell in self.region.edge_cells(self.edge)]


class CodeRegion:
    """A rectangle of PEs that run one file. Its own coordinates count from its upper left corner."""

    def __init__(self, source: Path, name: str, width: int, height: int) -> None:
        self.source = source
        self.name = name
        self.width = width
        self.height = height
        self.origin: Cell = (0, 0)
        self.parameters: dict[Cell, dict[str, int | Color]] = {cell: {} for cell in self.cells()}
        self.switches: dict[tuple[Cell, Color], Switch] = {}
        self.ports: list[PortHandle] = []
        self.symbols: dict[str, NDArray[Any]] = {}

    def cells(self) -> list[Cell]:
        return list(itertools.product(range(self.width), range(self.height)))

    def edge_cells(self, edge: Edge) -> list[Cell]:
        if edge in (Edge.TOP, Edge.BOTTOM):
            return [(x, 0 if edge == Edge.TOP else self.height - 1) for x in range(self.width)]
        return [(0 if edge == Edge.LEFT else self.width - 1, y) for y in range(self.height)]

    def on_fabric(self, cell: Cell) -> Cell:
        return self.origin[0] + cell[0], self.origin[1] + cell[1]

    def _cells_in(self, area: IntVector | IntRectangle) -> list[Cell]:
        if isinstance(area, IntVector):
            area = IntRectangle(area, IntVector(area.x + 1, area.y + 1))
        first, end = area.upper_left, area.lower_right
        if not (0 <= first.x <= end.x <= self.width and 0 <= first.y <= end.y <= self.height):
            raise refuse(f"the PEs from ({first.x}, {first.y}) to ({end.x - 1}, {end.y - 1}) are not "
                         f"all in the {self.width} x {self.height} region '{self.name}'")
        return list(itertools.product(range(first.x, end.x), range(first.y, end.y)))

    def place(self, x: int, y: int) -> None:
        if x < 0 or y < 0:
            raise refuse(f"the region '{self.name}' cannot be placed at ({x}, {y})")
        self.origin = (int(x), int(y))

    def color(self, name: str, value: int | None = None) -> Color:
        return Color(name, value, self.name)

    def _paint(self, cells: list[Cell], color: Color, switch: Switch) -> None:
        self.switches.update({(cell, color): switch for cell in cells})

    def paint(self, coord: IntVector, color: Color, routes: Sequence[RoutingPosition]) -> None:
        self._paint(self._cells_in(coord), color, _switch_of(routes))

    def paint_range(self, rect: IntRectangle, color: Color, routes: Sequence[RoutingPosition]) -> None:
        self._paint(self._cells_in(rect), color, _switch_of(routes))

    def paint_all(self, color: Color, routes: Sequence[RoutingPosition],
                  edge_routes: Sequence[EdgeRouteInfo] = ()) -> None:
        self._paint(self.cells(), color, _switch_of(routes))
        for exception in edge_routes:
            self._paint(self.edge_cells(exception.edge), color, exception.switch)

    def _set(self, cells: list[Cell], name: str | Color, value: int | Color | None) -> None:
        if isinstance(name, Color):
            return self._set(cells, name.name, name)
        if not (name.isascii() and name.isidentifier()):
            raise refuse(f"{name!r} is not the name of a CSL parameter")
        if not isinstance(value, (Color, int, np.integer)):
            raise refuse(f"the parameter '{name}' takes an integer or a Color, not {value!r}")
        for cell in cells:
            self.parameters[cell][name] = value if isinstance(value, Color) else int(value)

    def set_param(self, coord: IntVector, name: str | Color, value: int | Color | None = None) -> None:
        self._set(self._cells_in(coord), name, value)

    def set_param_range(self, rect: IntRectangle, name: str | Color,
                        value: int | Color | None = None) -> None:
        self._set(self._cells_in(rect), name, value)

    def set_param_all(self, name: str | Color, value: int | Color | None = None) -> None:
        self._set(self.cells(), name, value)

    def set_symbol_all(self, name: str, data: NDArray[Any], width: int, height: int) -> None:
        """Cuts a `height` x `width` matrix into a block for each PE."""
        if data.size != width * height or width % self.width or height % self.height:
            raise refuse(f"{data.size} elements do not make a {width} x {height} matrix that divides "
                         f"among the {self.width} x {self.height} PEs of '{self.name}'")
        blocks = data.reshape(self.height, height // self.height, self.width, width // self.width)
        self.symbols[name] = blocks.transpose(0, 2, 1, 3).copy()

    def _add_port(self, color: Color, edge: Edge, routes: Sequence[RoutingPosition], size: int, prefix: str,
                  is_input: bool) -> PortHandle:
        switch = _switch_of(routes)
        if any(position.rx if is_input else position.tx for position in switch):
            kind = "input" if is_input else "output"
            raise refuse(f"an {kind} port's routes leave the {kind} open, as its edge decides that")
        side = frozenset([SIDE_OF_EDGE[edge]])
        switch = tuple(Position(side, position.tx) if is_input else Position(position.rx, side)
                       for position in switch)
        name = f"{self.name}_{prefix}{color.name}"
        self.ports.append(PortHandle(name, self, color, edge, switch, operator.index(size), is_input))
        return self.ports[-1]

    def create_input_port(self, c: Color, edge: Edge, routes: Sequence[RoutingPosition], data_size: int,
                          prefix: str = "") -> PortHandle:
        return self._add_port(c, edge, routes, data_size, prefix, is_input=True)

    def create_output_port(self, c: Color, edge: Edge, routes: Sequence[RoutingPosition], data_size: int,
                           prefix: str = "") -> PortHandle:
        return self._add_port(c, edge, routes, data_size, prefix, is_input=False)

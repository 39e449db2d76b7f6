"""Reads what --profile writes."""

import json
import re
from typing import NamedTuple

CAUSES = ["issuing", "pipeline", "DMA", "lock", "fabric", "waiting"]


class Row(NamedTuple):
    cycles: int
    causes: dict
    executions: int


class Call(NamedTuple):
    total: int
    own: int
    calls: int


class Profile:
    def __init__(self, text):
        head, functions, lines, graph = (part.splitlines() for part in text.split("\n\n"))
        self.verdict, self.reasons = head[0], [line.strip() for line in head[1:]]
        self.functions, self.lines = rows_of(functions), rows_of(lines)
        self.cycles = self.lines["(total)"].cycles
        # By a function's name, or by that and one of the rows below it.
        self.graph = {}
        for row in graph[1:]:
            total, own, calls, name = int(row[:12]), row[20:32].strip(), row[33:45].strip(" -"), row[47:]
            if own:
                function = name
            self.graph[function if own else f"{function}: {name.strip()}"] = Call(
                total, int(own or 0), int(calls or 0)
            )

    @property
    def most_gain(self):
        return float(re.search(r"at most ([\d.]+) times as fast", self.reasons[0])[1])


def rows_of(table):
    rows = {}
    for row in table[1:]:
        cycles, _, *causes, executions, rest = row.split(maxsplit=9)
        rows[rest.split("  ")[0]] = Row(int(cycles), dict(zip(CAUSES, map(int, causes))), int(executions))
    return rows


def profile_of(tilevm, *arguments, status=0):
    tilevm("run", *arguments, "--profile", "profile.txt", status=status)
    return Profile(tilevm.read("profile.txt"))


def profile_on_every_engine(tilevm, *arguments, status=0):
    texts = set()
    for way in ["--engine=step", "--engine=interpreter", "--jobs=1", "--jobs=2"]:
        profile = profile_of(tilevm, *arguments, way, status=status)
        texts.add(tilevm.read("profile.txt"))
    assert len(texts) == 1
    return profile


def steps_of(tilevm, *arguments):
    tilevm("run", *arguments, "--trace", "trace.jsonl")
    return [json.loads(line) for line in tilevm.read("trace.jsonl").splitlines()]

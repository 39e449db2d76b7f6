"""Uses two devices of the library at once, and an observer."""

import tilevm

first, second = (tilevm.Device(tilevm.Kernel("tiles", cores=cores)) for cores in (7, 2))
steps = []
first.observe(lambda step: steps.append(step))
cycles = first.launch().cycles
second.launch()
try:
    first.launch(entry="absent")
except tilevm.UsageError as error:
    print(error)
first.launch()
print(*steps, sep="\n")
# A tile's clock has run on until the slowest tile has finished.
start = second.read("out", "uint32", core=0)[1]
for core in range(7):
    assert first.read("out", "uint32", core=core).tolist() == [core, start + cycles]

"""cs_readelf: reports how much memory each PE's program takes."""

import argparse

from .images import Program, read_image
from .native import UsageError


def _sizes(program: Program) -> str:
    total = program.data + program.code + program.memcpy
    return (f"{total} bytes: {program.data} of data, about {program.code} of code, "
            f"{program.memcpy} for memcpy; {program.capacity - total} left for the stack")


def main() -> None:
    parser = argparse.ArgumentParser("cs_readelf", description="Reports the memory of a wafer's programs")
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="such as out/bin/out.elf")
    parser.add_argument("-m", "--msize", action="store_true", help="a line for each PE, not for each program")
    parser.add_argument("-s", "--symbols", action="store_true", help="list each program's variables")
    options = parser.parse_args()
    try:
        programs = [program for path in options.images for program in read_image(path).programs]
    except UsageError as error:
        parser.exit(2, str(error))
    if options.msize:
        program_at = {pe: program for program in programs for pe in program.coordinates()}
        for pe in sorted(program_at):
            print(f"{pe}: {_sizes(program_at[pe])}")
    for number, program in enumerate(programs if options.symbols or not options.msize else []):
        pes = list(program.coordinates())
        others = f" and {len(pes) - 1} more" if len(pes) > 1 else ""
        print(f"program {number}, on {f'PE {min(pes)}{others}' if pes else 'no PE'}: {_sizes(program)}")
        if options.symbols:
            for name, address, size in sorted(program.variables, key=lambda variable: -variable[2]):
                print(f"  {address:#06x} {size:6} {name}")


if __name__ == "__main__":
    main()

"""The entry point of every command that pip installs, since a wheel cannot hold links into lib/tilevm."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # This file lies in <prefix>/lib/python3.N/site-packages.
    prefix = Path(__file__).parents[3]
    command = prefix / "lib/tilevm/bin" / Path(sys.argv[0]).resolve().name
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # cs_python runs the Python that pip installed tilevm for, even if its environment is not activated.
    os.execve(command, [str(command), *sys.argv[1:]], {"TILEVM_PYTHON": sys.executable, **os.environ})

"""Write `ember`, a launcher that runs the engine with the Python that runs this script."""

import shlex
import sys
from pathlib import Path

launcher = Path(__file__).with_name("ember")
launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$(dirname "$0")/ember.py" "$@"\n')
launcher.chmod(0o755)

"""`python -m drawcall_rapier` is the `drawcall` command."""

import sys

from drawcall_rapier.cli import main

if __name__ == "__main__":
    sys.exit(main())

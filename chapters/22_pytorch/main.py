#!/usr/bin/env python3
"""Becomes bin/22_pytorch, which finds its modules beside it, built or installed."""

import signal
import sys
from pathlib import Path

if __name__ == "__main__":
    # A closed pipe and Ctrl-C end it at once and quietly, as they end the C++ chapters.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib/kernel_ladder/python"))
    sys.dont_write_bytecode = True
    from llama_layer.program import main

    sys.exit(main(sys.argv[1:]))

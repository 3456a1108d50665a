"""The measurements behind every figure in the docs. `tools/benchmark.py` runs them."""

import os

# Importing Paddle sets OMP_NUM_THREADS=1, which would hold a peer to one core.
FIRST_ENVIRONMENT = dict(os.environ)

"""The pipeline's stages, yours to edit. Each has a `main()` and runs as `python -m stages.NAME`."""

import os

# logitpath spreads blocks of rows over the cores itself, and one BLAS thread keeps results equal
# on machines of any size.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

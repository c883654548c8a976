PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: repro test test-services test-kernels lint setup lock benchmarks

# The example's hashes vary with the processor, so its lock is not kept, and DVC will not have one
# that git ignores. DVC's run cache still spares the next run the work. One that you added to git stays.
repro: setup
	dvc repro; status=$$?; git clean --force --quiet -- dvc.lock; exit $$status
	@echo "To use dvc and logitpath yourself: source .venv/bin/activate"

test: setup
	pytest -q -n 2

# Needs Debian's postgresql, chromium and poppler-utils, and a package index.
test-services: setup
	pytest -q -n 2 -m services

# No choice may rest on rounding, so two of OpenBLAS's kernels must agree. SkylakeX needs AVX-512.
test-kernels: setup
	for kernel in Haswell $$(grep -qs avx512f /proc/cpuinfo && echo SkylakeX || echo Sandybridge); do \
		OPENBLAS_CORETYPE=$$kernel pytest -q -n 2 tests/solver tests/training/test_estimators.py \
			tests/training/test_tuning.py || exit 1; done

lint: setup
	ruff check .
	ruff format --check .
	mypy
	lint-imports

setup: .venv/installed

# Bytecode halves the start-up of every stage, even where Python is told to write none.
.venv/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet $$(grep '^uv==' requirements.lock)
	.venv/bin/uv pip install --quiet --python .venv --compile-bytecode -r requirements.lock -e .
	.venv/bin/python -m compileall -q logitpath
	touch $@

lock: setup
	uv pip compile --quiet pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --no-header --no-annotate -o requirements.lock

# Rewrites every table of docs/performance.md.
benchmarks: setup
	for name in solver "shapes --all" "shapes --large" experiment sweep prepare false_alarms intervals coverage resampling predict distributed beyond_memory scaling; do \
		python -m benchmarks.$$name || exit 1; done

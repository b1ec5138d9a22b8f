# Each target makes the environment that it needs. docs/development.md describes them.
PYTHON ?= python3
DEVICE ?= cpu
export PYTHON FULL
unexport PYTHONDONTWRITEBYTECODE

DEMO := build/demo
WHEEL_TOOLS := build/wheels/venv
BUILD_TOOLS := meson-python ninja cffi cython==3.3.2 numpy==2.4.6
# An editable install runs ninja on import, so it must be on the path.
IN_VENV := PATH="$(CURDIR)/.venv/bin:$$PATH"
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --no-compile
SOURCES := meson.build meson.options pyproject.toml $(shell find arrayarm -type f ! -name '*.pyc')

.PHONY: help demo test test-arm test-downstream test-numpy conformance npbench model-neon clean
.PHONY: wheels test-wheels

help:
	@echo "make demo [ARGS=...]                     classify digits on every device"
	@echo "make test [LANES='lint cpu'] [FULL=1]    lint, types and tests"
	@echo "make test-arm                            the NEON kernels, emulated unless on Arm"
	@echo "make test-downstream [DEVICE=cpu]        SciPy's and scikit-learn's own tests"
	@echo "make test-numpy [DEVICE=cpu]             NumPy's own tests, against our code"
	@echo "make conformance SUITE=DIR [DEVICE=cpu]  a checkout of array-api-tests"
	@echo "make npbench SUITE=DIR [DEVICE=cpu]      a checkout of NPBench, beside NumPy"
	@echo "make model-neon                          model the NEON inner loops with llvm-mca"
	@echo "make wheels [ARGS='--python 3.13']       manylinux wheels in dist/, for both processors"
	@echo "make test-wheels                         install and run each wheel in dist/"
	@echo "make clean                               remove environments and builds"

demo: $(DEMO)/installed
	$(DEMO)/bin/python examples/nearest_neighbours.py $(ARGS)

test: .venv/installed
	$(IN_VENV) python tools/run_lanes.py $(LANES)

test-arm: .venv/installed
	$(IN_VENV) python tools/run_lanes.py --strict arm

test-downstream: .venv/installed
	$(IN_VENV) python tests/downstream/run_upstream.py --device $(DEVICE) $(ARGS)

test-numpy: .venv/installed
	$(IN_VENV) python tests/dialect/run_numpy_tests.py --device $(DEVICE) $(ARGS)

ifneq ($(filter conformance,$(MAKECMDGOALS)),)
ifeq ($(SUITE),)
$(error name a checkout of array-api-tests: make conformance SUITE=path/to/array-api-tests)
endif
endif

conformance: .venv/installed
	$(IN_VENV) python tests/array_api/run_suite.py "$(SUITE)" --device $(DEVICE) $(ARGS)

npbench: .venv/installed
	@test -n "$(SUITE)" || { echo "name a checkout of NPBench: make npbench SUITE=DIR"; exit 2; }
	$(IN_VENV) python tests/npbench/run_npbench.py "$(SUITE)" --device $(DEVICE) $(ARGS)

model-neon: .venv/installed
	@tools/packages.sh arm-compiler llvm >/dev/null
	$(IN_VENV) python tools/model_neon.py

wheels: $(WHEEL_TOOLS)/installed
	@tools/packages.sh compiler arm-compiler micromamba >/dev/null
	PATH="$(CURDIR)/$(WHEEL_TOOLS)/bin:$$PATH" python tools/build_wheels.py $(ARGS)

test-wheels:
	@tools/packages.sh python emulator micromamba >/dev/null
	$(PYTHON) tools/check_wheels.py $(ARGS)

clean:
	rm -rf .venv build dist

.venv/installed: pyproject.toml
	@tools/packages.sh python python-headers compiler >/dev/null
	@tools/packages.sh ccache >/dev/null 2>&1 || true
	$(PYTHON) -m venv .venv
	.venv/bin/python $(PIP_INSTALL) $(BUILD_TOOLS)
	$(IN_VENV) python $(PIP_INSTALL) --no-build-isolation --editable '.[test]' \
		-Cbuild-dir=build/editable -Csetup-args=-Dwerror=true
	@touch $@

$(WHEEL_TOOLS)/installed: Makefile
	@tools/packages.sh python python-headers >/dev/null
	$(PYTHON) -m venv $(WHEEL_TOOLS)
	$(WHEEL_TOOLS)/bin/python $(PIP_INSTALL) $(BUILD_TOOLS) 'auditwheel>=6.4' build wheel
	@touch $@

$(DEMO)/installed: $(SOURCES)
	@tools/packages.sh python python-headers compiler >/dev/null
	$(PYTHON) -m venv $(DEMO)
	@echo "Building arrayarm, which takes a minute or more."
	$(DEMO)/bin/python $(PIP_INSTALL) . scikit-learn
	@touch $@

# Every target does its own set-up. It needs only Python 3.11 or later, Rust and make.
#
#   make demo      drive a car along a course; with no screen, a script drives it
#   make gallery   redraw the pictures of the README and the guide
#   make site      build the manual and the API reference into site/, and check their links
#   make wheel     build a wheel with PGO into dist/, and try it in a clean environment;
#                  ARGS=--extras tries each extra too
#   make check     run the fast Python tests, on all cores
#   make test      run all Python and Rust tests, on all cores
#   make gauntlet  judge random scenes by mechanics; ARGS=--help lists the options
#   make bench     compare with other engines; ARGS=--help lists the options
#   make lint      check style, types and the order of imports
#   make format    reformat the Python and Rust sources
#
# PROFILE=quick relinks in seconds, for work on the Rust side. PYTHON picks the interpreter.
# PGO=0 packs the plain build into the wheel, which saves two builds.

PYTHON ?= python3
PROFILE ?= release
PGO ?= 1

VENV := .venv
BIN := $(VENV)/bin
MANIFEST := --manifest-path rust_ext/Cargo.toml
# Folders are listed too, so that deleting a file counts as a change.
RUST_SOURCES := $(wildcard rust_ext/Cargo.* rust_ext/build.rs) \
	$(shell find rust_ext/src -type d -o -name '*.rs')
EXTENSION := $(wildcard drawcall_rapier/_native*.so)

DEV_EXTRA := $(VENV)/.installed-dev
BENCH_EXTRA := $(VENV)/.installed-bench
BUILT := $(VENV)/.built-$(PROFILE)

# PyO3 recompiles whenever the interpreter changes, so maturin and cargo get the same one.
export VIRTUAL_ENV := $(abspath $(VENV))
export PYO3_PYTHON := $(abspath $(BIN)/python)
# maturin refuses to choose between a virtual environment and an active conda one.
unexport CONDA_PREFIX

.PHONY: demo gallery site wheel check test gauntlet bench lint format build have-rust extension-missing
.DELETE_ON_ERROR:
.NOTPARALLEL:

demo: build
	$(BIN)/python examples/vehicle.py

gallery: build
	$(BIN)/python docs/make_gallery.py
	$(BIN)/python docs/make_pictures.py

site: build
	$(BIN)/python docs/make_site.py

# PGO needs the llvm-profdata of rustc's LLVM: rustup's llvm-tools, or Debian's llvm-N.
wheel: LLVM = $(shell rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
wheel: have-rust $(DEV_EXTRA)
	rm -f dist/*.whl
ifeq ($(PGO),0)
	$(BIN)/maturin build --profile $(PROFILE) --interpreter $(PYO3_PYTHON) --out dist
else
	PATH="/usr/lib/llvm-$(LLVM)/bin:$$PATH" CARGO_TARGET_DIR="$(abspath rust_ext/target/pgo)" \
		$(BIN)/maturin build --profile $(PROFILE) --pgo --interpreter $(PYO3_PYTHON) --out dist
endif
	$(BIN)/python .ci/try_install.py dist/*.whl $(ARGS)

check: build
	$(BIN)/python -m pytest -m "not slow" -n auto

# Without its default feature the crate has no PyO3 in it, so its tests need no libpython.
test: build
	$(BIN)/python -m pytest -n auto
	$(BIN)/python -m mypy.stubtest drawcall_rapier._native
	cargo test $(MANIFEST) --profile $(PROFILE) --no-default-features

gauntlet: build
	PYTHONPATH=tests:examples $(BIN)/python -m gauntlet $(ARGS)

bench: build $(BENCH_EXTRA)
	$(BIN)/python -m benchmarks $(ARGS)

lint: have-rust $(DEV_EXTRA)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict -p drawcall_physics -p drawcall_rapier
	$(BIN)/lint-imports
	cargo fmt $(MANIFEST) --check
	cargo clippy $(MANIFEST) --all-targets -- -D warnings

format: have-rust $(DEV_EXTRA)
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .
	cargo fmt $(MANIFEST)

build: $(BUILT)

# Only the last profile built keeps its stamp. An extension newer than the stamp was built by
# other means, with an unknown profile.
$(BUILT): $(RUST_SOURCES) pyproject.toml $(or $(EXTENSION),extension-missing) | have-rust $(DEV_EXTRA)
	@rm -f $(VENV)/.built-*
	$(BIN)/maturin develop --profile $(PROFILE)
	@touch $@

have-rust:
	@command -v cargo >/dev/null || { echo "Rust is needed: see https://rustup.rs" >&2; exit 1; }

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "Python 3.11 or later is needed, and '$(PYTHON)' is not that." \
			"Name another, as in: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

# `pip install .[extra]` would compile the crate as well, so pip gets only the requirements.
define LIST_REQUIREMENTS
import sys, tomllib
with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
def requirements(extra):
    for requirement in project["optional-dependencies"][extra]:
        name, _, extras = requirement.partition("[")
        if name == project["name"]:
            for inner in extras.rstrip("]").split(","):
                yield from requirements(inner.strip())
        else:
            yield requirement
print(*project["dependencies"], *requirements(sys.argv[1]), sep="\n")
endef
export LIST_REQUIREMENTS

$(VENV)/.installed-%: pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/python -c "$$LIST_REQUIREMENTS" $* > $(VENV)/requirements-$*.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r $(VENV)/requirements-$*.txt
	@touch $@

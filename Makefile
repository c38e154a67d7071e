# Every target does its own set-up. Choose the interpreter with `make PYTHON=python3.13 ...`.
BIN := .venv/bin
BASELINE := tests/release/api.binpb
export PYTHON
# Where scripts/ensure-node-packages puts Node, if the system has none that is new enough.
export PATH := $(CURDIR)/.tools/nodejs/bin:$(PATH)
# The tests start Salvo hundreds of times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: tools test-stores demo test lint lint-scripts bench chaos stubs baseline lock store
.NOTPARALLEL:

demo: .venv/has-salvo store
	@$(BIN)/salvo demo

# Many tests wait for a clock or a process, so even two cores have room for four at once.
test: .venv/has-test tools
	@$(BIN)/pytest -q -n 4 --dist worksteal

# The server's tests, once on each kind of store.
test-stores: .venv/has-test tools
	@set -e; for program in redis valkey; do for shape in single sentinel cluster; do \
		echo "$$program-$$shape"; $(BIN)/pytest -q -n auto --maxprocesses 4 --store $$program-$$shape tests/server/api; \
	done; done

# Today's code beside each release in upgrade_tests/releases.txt.
.PHONY: test-upgrade
test-upgrade: .venv/has-test store
	@scripts/ensure-releases
	@$(BIN)/pytest -q -n auto --maxprocesses 4 upgrade_tests

# The tests that need heavy outside programs.
.PHONY: test-ops
test-ops: .venv/has-test
	@scripts/ensure-tools ops
	@scripts/ensure-prometheus
	@$(BIN)/pip install --quiet --disable-pip-version-check uv
	@PATH="$$PATH:$(CURDIR)/.tools/bin" $(BIN)/pytest -q ops_tests

bench: .venv/has-salvo store
	@$(BIN)/python -m salvo.load.bench

# Each is the module of that name in load_tests/bench. Give options like this: ARGS="--rounds 1".
BENCHES := bench-peers bench-capacity bench-starts bench-soak bench-scaling bench-failover bench-flood bench-site bench-hosts bench-odds bench-coach bench-sonar
.PHONY: $(BENCHES)
$(BENCHES): bench-%: .venv/has-salvo store
	@$(BIN)/python -m salvo.load.bench.$* $(ARGS)

# Only this benchmark needs POPGym.
.PHONY: bench-envs
bench-envs: .venv/has-salvo
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable ".[rl]" popgym==1.0.7
	@$(BIN)/python -m salvo.load.bench.envs

bench-peers test-ops: load_tests/bench/peers/node_modules/.package-lock.json

chaos: .venv/has-salvo store
	@scripts/ensure-releases
	@$(BIN)/python -m salvo.load.chaos --host-faults 4 --release .tools/releases/$$(tail -n 1 upgrade_tests/releases.txt)/bin/python $(ARGS)

lint: .venv/has-lint lint-scripts
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf breaking --against $(BASELINE)
	@$(BIN)/buf breaking $(BASELINE) --against . >/dev/null || { echo "proto/ has grown. Run: make baseline" >&2; exit 1; }
	scripts/stubs --check

# The site's scripts and styles. `npx biome check --write` mends their layout.
lint-scripts: node_modules/.package-lock.json
	node_modules/.bin/tsc
	node_modules/.bin/biome check --error-on-warnings

stubs: .venv/has-lint
	scripts/stubs

# Adds what is new to the record of the public surface. It refuses to drop or change what is there.
baseline: .venv/has-lint .venv/has-test tools
	$(BIN)/buf breaking --against $(BASELINE)
	$(BIN)/buf build --exclude-source-info --output $(BASELINE)
	$(BIN)/pytest -q --record tests/release

# Keeps the versions in constraints.txt that still fit pyproject.toml. Delete the file first to upgrade all.
lock: $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
		--custom-compile-command "make lock" --output-file constraints.txt pyproject.toml

store: .venv/has-salvo
	@scripts/ensure-store

tools: node_modules/.package-lock.json
	@scripts/ensure-tools

node_modules/.package-lock.json: package-lock.json
load_tests/bench/peers/node_modules/.package-lock.json: load_tests/bench/peers/package-lock.json
node_modules/.package-lock.json load_tests/bench/peers/node_modules/.package-lock.json:
	@scripts/ensure-node-packages $(<D)

$(BIN)/pip:
	@scripts/create-venv

.venv/has-salvo: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Salvo into .venv" >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable .
	@touch $@

.venv/has-test .venv/has-lint: .venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Salvo and its $* tools into .venv" >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable ".[$*]"
	@touch .venv/has-salvo $@

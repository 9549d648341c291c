PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check bench screenshots browser

# make run ARGS="--port 8001"
run: .venv/requirements.txt
	@exec $(BIN)/python manage.py start $(ARGS)

# make test ARGS="tests/config -x". One process more than two cores, because the fault tests mostly wait.
test: .venv/requirements-dev.txt browser
	$(BIN)/python -m pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder $(ARGS)

check: .venv/requirements-dev.txt
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

# make bench DATA=longmemeval_s.json; one alone with ONLY=speed. docs/benchmarks.md has the rest.
ONLY ?= retrieval recall speed
bench: .venv/requirements-dev.txt
	@test -n "$(DATA)" || { echo "Name a LongMemEval file: make bench DATA=path"; exit 2; }
	for name in $(ONLY); do $(BIN)/python -m tests.benchmarks.$$name "$(DATA)" $(ARGS) || exit; done

screenshots: browser
	$(BIN)/python -m tests.screenshots

browser: .venv/requirements-dev.txt
	@$(BIN)/python tests/support/chromium.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("Throughline needs Python 3.11 to 3.14: run make with PYTHON=/path/to/it.")'
	$(PYTHON) -m venv .venv

# The copy in .venv records which list of packages is installed.
.venv/%.txt: %.txt | $(BIN)/pip
	@echo "Installing the Python packages in $<"
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $< \
		|| { echo "If pip found no wheel: the pins need Linux with glibc 2.28, or macOS 14 on Apple silicon."; exit 1; }
	@cp $< $@

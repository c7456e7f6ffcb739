PYTHON ?= python3
BIN := .venv/bin
SAM := .venv/sam/bin/sam
COMPILE := $(BIN)/uv pip compile --quiet --no-header --no-annotate
CHECK_PYTHON = $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Scrapline needs Python 3.11 or newer. Try: make PYTHON=python3.13")'

export SAM_CLI_TELEMETRY := 0
# The tests start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint chaos chaos-guards test-deploy bench accuracy screenshot lock setup \
	deploy deploy-guided local-db local-lambda local-tick local-invoke

demo: $(BIN)/scrapline ## See it work, on a small shop on this machine
	@$(BIN)/scrapline demo

test: setup ## The test suite, on a real mongod and a real Chromium
	$(BIN)/pytest -q -n 4 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: setup ## The long chaos run
	$(BIN)/python -m tests.chaos.storm

chaos-guards: setup ## Show that the chaos suite fails with each guard removed
	$(BIN)/python -m tests.chaos.guards

test-deploy: setup $(SAM) ## Build the real artifacts and run them, without AWS
	$(BIN)/pytest -q tests/deploy

bench: setup ## Measure against the peers; ONLY=name picks some rows
	DATA=$(DATA) $(BIN)/python -m benchmarks $(ONLY)

DATA ?= ../shared/data

accuracy: $(BIN)/scrapline ## Score against the public test sets in DATA, and fail below a floor
	$(BIN)/python -m benchmarks.accuracy $(DATA)

screenshot: setup ## Remake the picture in the README
	$(BIN)/python -m tests.web.screenshots docs/images

setup: .venv/.dev
	@$(BIN)/scrapline setup

lock: .venv/.dev ## Pin every dependency anew
	$(COMPILE) pyproject.toml --group dev --universal --python-version 3.11 --upgrade -o requirements-dev.txt
	$(COMPILE) pyproject.toml --universal --python-version 3.11 -c requirements-dev.txt --upgrade -o requirements.txt
	$(COMPILE) --group sam --universal --python-version 3.11 --upgrade -o tests/deploy/requirements.txt
	for pair in core:layers/core notify:functions/notify scrape:functions/scrape \
			dashboard:functions/dashboard; do \
		$(COMPILE) --group $${pair%:*} --python-version 3.13 --python-platform linux \
			-c requirements-dev.txt --upgrade -o $${pair#*:}/requirements.txt || exit; \
	done

$(BIN)/scrapline: pyproject.toml requirements.txt
	@$(CHECK_PYTHON)
	@echo "Installing Scrapline into .venv (once)…"
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	@touch $@

.venv/.dev: $(BIN)/scrapline requirements-dev.txt
	@echo "Installing the test tools (once)…"
	@$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	@touch $@

$(SAM): tests/deploy/requirements.txt | $(BIN)/scrapline
	@echo "Installing the SAM CLI (once)…"
	@$(PYTHON) -m venv .venv/sam
	@.venv/sam/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

DEPLOY = $(PYTHON) scripts/deploy.py $(if $(STACK),--stack "$(STACK)") \
	$(if $(ARCHITECTURE),--architecture "$(ARCHITECTURE)")

deploy-guided: ## Build, ask for the stack's settings, and deploy
	@$(CHECK_PYTHON)
	@$(DEPLOY) --guided

deploy: ## Build, and deploy with the settings that you gave before; STACK=name is for a second stack
	@$(CHECK_PYTHON)
	@$(DEPLOY)

# Local SAM, which needs Docker. Dummy keys and a local endpoint keep it away from real AWS.
SAM_LOCAL := env -u AWS_PROFILE -u AWS_SESSION_TOKEN AWS_ACCESS_KEY_ID=local AWS_SECRET_ACCESS_KEY=local \
	AWS_DEFAULT_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true sam local
SAM_LOCAL_FLAGS := --env-vars events/local-env.json --docker-network scrapline \
	--add-host host.docker.internal:host-gateway
EVENT ?= events/dry-run.json
LAMBDA_HOST ?= 127.0.0.1

local-db: ## MongoDB in Docker
	docker compose up --detach --wait

local-lambda: local-db ## Serve the functions, for a local tick to invoke
	$(SAM_LOCAL) start-lambda --host $(LAMBDA_HOST) --port 3001 $(SAM_LOCAL_FLAGS)

local-tick: local-db ## One tick, which invokes through local-lambda
	$(SAM_LOCAL) invoke TickFunction --event events/tick.json $(SAM_LOCAL_FLAGS)

local-invoke: local-db ## One scrape, of EVENT
	$(SAM_LOCAL) invoke ScrapeFunction --event $(EVENT) $(SAM_LOCAL_FLAGS)

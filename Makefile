# Needs only Python 3.11 or later. Everything else is fetched on first use.

PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
SEED ?= 1
RESIDENTS ?= 10000
DURATION ?= 60

.PHONY: help demo demo-cluster test test-quick test-caregivers test-faults test-home-assistant bench-capacity lint generate pins
.NOTPARALLEL:

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 21

demo: .venv/has-hearthwatch ## simulated residents, their days and their alerts; ARGS=--once exits at once
	$(BIN)/hearthwatch demo $(ARGS)

demo-cluster: .venv/has-hearthwatch .venv/has-debootstrap ## the same on Kafka, Faust and TimescaleDB
	$(BIN)/hearthwatch demo --kafka $(ARGS)

test: .venv/has-test-tools ## every test, on real Kafka, TimescaleDB, Mosquitto and Chromium
	$(BIN)/pytest

test-quick: .venv/has-dev ## the tests that need no server
	$(BIN)/pytest -m 'not servers'

test-caregivers: .venv/has-test-tools ## the portal, the dashboards and team isolation
	$(BIN)/pytest -m caregivers

test-faults: .venv/has-dev .venv/has-debootstrap ## the long fault suite; takes SEED
	HEARTHWATCH_FAULT_SEED=$(SEED) HEARTHWATCH_FAULT_ROUNDS=long $(BIN)/pytest -m faults

test-home-assistant: .venv/has-dev ## its entities, in a real Home Assistant
	$(BIN)/pytest -m home_assistant

bench-capacity: .venv/has-bench .venv/has-debootstrap ## the cluster under load; takes RESIDENTS and DURATION (s)
	@$(BIN)/python -m benchmarks.capacity --residents $(RESIDENTS) --duration $(DURATION)

lint: .venv/has-dev ## style, types and layering
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: .venv/has-dev ## rewrite the JSON that is generated from code
	$(BIN)/python -m schemas.generate
	$(BIN)/python -m hearthwatch.grafana.generate

pins: .venv/has-dev ## rewrite constraints.txt after a change of dependencies
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file constraints.txt

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Hearthwatch needs Python 3.11 or later" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/has-hearthwatch: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/has-dev .venv/has-bench: .venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@ .venv/has-hearthwatch

# $(call apt,PACKAGE) installs it if we are root on Debian or a relative, and otherwise fails quietly.
apt = { test "$$(id -u)" = 0 && command -v apt-get >/dev/null && { apt-get -qq update; \
	DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $(1) >/dev/null; }; }

# It fetches TimescaleDB. Without it Hearthwatch uses plain PostgreSQL, and says so.
.venv/has-debootstrap: | $(BIN)/pip
	@PATH="$$PATH:/usr/sbin" command -v debootstrap >/dev/null || $(call apt,debootstrap debian-archive-keyring tzdata) || true
	@touch $@

# The tests unpack Prometheus from apt's lists themselves: installing it would start a server.
.venv/has-test-tools: .venv/has-dev .venv/has-debootstrap
	@command -v chromium >/dev/null || $(call apt,chromium) || $(BIN)/playwright install chromium
	@command -v promtool >/dev/null || $(call apt,) || true
	@touch $@

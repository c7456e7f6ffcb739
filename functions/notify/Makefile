# Built like the core layer, whose Makefile gives the reasons.
build-NotifyFunction:
	python3 -m pip install --quiet --no-deps --no-compile --only-binary=:all: \
		--python-version 3.13 --platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 \
		--requirement requirements.txt --target "$(ARTIFACTS_DIR)"
	cp app.py "$(ARTIFACTS_DIR)"
	@python3.13 -m compileall -q --invalidation-mode unchecked-hash "$(ARTIFACTS_DIR)" 2>/dev/null || true

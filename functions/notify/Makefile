# Built like the core layer, whose Makefile gives the reasons.
build-NotifyFunction:
	for machine in x86_64 aarch64; do \
		python3 -m pip install --quiet --no-deps --no-compile --only-binary=:all: --python-version 3.13 \
			--ignore-requires-python --platform manylinux_2_28_$$machine --platform manylinux2014_$$machine \
			--requirement requirements.txt --target "$(ARTIFACTS_DIR)/.$$machine" \
		&& cp -R "$(ARTIFACTS_DIR)/.$$machine/." "$(ARTIFACTS_DIR)" && rm -r "$(ARTIFACTS_DIR)/.$$machine" || exit; \
	done
	cp app.py "$(ARTIFACTS_DIR)"
	@python3.13 -m compileall -q --invalidation-mode unchecked-hash "$(ARTIFACTS_DIR)" 2>/dev/null || true

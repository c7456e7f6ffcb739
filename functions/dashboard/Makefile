# Built like the core layer, whose Makefile gives the reasons. It has the whole package, of which
# the layer has only a part. An abi3 module has one name on both machines, so it is given two.
build-DashboardFunction:
	for machine in x86_64 aarch64; do \
		python3 -m pip install --quiet --no-deps --no-compile --only-binary=:all: --python-version 3.13 \
			--ignore-requires-python --platform manylinux_2_28_$$machine --platform manylinux2014_$$machine \
			--requirement ../functions/dashboard/requirements.txt --target "$(ARTIFACTS_DIR)/.$$machine" \
		&& find "$(ARTIFACTS_DIR)/.$$machine" -name '*.abi3.so' \
			-exec sh -c 'mv "$$1" "$${1%.abi3.so}.cpython-313-$$0-linux-gnu.so"' $$machine {} \; \
		&& cp -R "$(ARTIFACTS_DIR)/.$$machine/." "$(ARTIFACTS_DIR)" && rm -r "$(ARTIFACTS_DIR)/.$$machine" || exit; \
	done
	cp -R scrapline ../functions/dashboard/app.py "$(ARTIFACTS_DIR)"
	cd "$(ARTIFACTS_DIR)" && rm -rf bin scrapline/cli scrapline/demo
	find "$(ARTIFACTS_DIR)" -name __pycache__ -prune -exec rm -rf {} +
	@python3.13 -m compileall -q --invalidation-mode unchecked-hash "$(ARTIFACTS_DIR)" 2>/dev/null || true

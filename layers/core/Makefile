# SAM runs this in shared/, and does not say which architecture it is building for. So the wheels
# of both are unpacked together, for Lambda's Python: their compiled modules have different names.
# pip 23 checks Requires-Python against the Python that runs it. The pins were resolved for 3.13.
TARGET := $(ARTIFACTS_DIR)/python

build-CoreLayer:
	for machine in x86_64 aarch64; do \
		python3 -m pip install --quiet --no-deps --no-compile --only-binary=:all: --python-version 3.13 \
			--ignore-requires-python --platform manylinux_2_28_$$machine --platform manylinux2014_$$machine \
			--requirement ../layers/core/requirements.txt --target "$(TARGET)/.$$machine" \
		&& cp -R "$(TARGET)/.$$machine/." "$(TARGET)" && rm -r "$(TARGET)/.$$machine" || exit; \
	done
	cp -R scrapline "$(TARGET)"
	cd "$(TARGET)" && rm -rf bin scrapline/cli scrapline/demo scrapline/web scrapline/local scrapline/files scrapline/page scrapline/extract scrapline/learn
	find "$(TARGET)" -name __pycache__ -prune -exec rm -rf {} +
	@# Lambda cannot write bytecode, so without this every cold start compiles it all again.
	@python3.13 -m compileall -q --invalidation-mode unchecked-hash "$(TARGET)" 2>/dev/null \
		|| echo "No python3.13 on PATH: the layer works, but starts more slowly."

# SAM runs this in shared/. Wheels are fetched for Lambda's Python and platform, whatever this machine has.
TARGET := $(ARTIFACTS_DIR)/python

build-CoreLayer:
	python3 -m pip install --quiet --no-deps --no-compile --only-binary=:all: \
		--python-version 3.13 --platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 \
		--requirement ../layers/core/requirements.txt --target "$(TARGET)"
	cp -R scrapline "$(TARGET)"
	cd "$(TARGET)" && rm -rf bin scrapline/cli scrapline/web scrapline/local scrapline/files scrapline/scraping
	find "$(TARGET)" -name __pycache__ -prune -exec rm -rf {} +
	@# Lambda cannot write bytecode, so without this every cold start compiles it all again.
	@python3.13 -m compileall -q --invalidation-mode unchecked-hash "$(TARGET)" 2>/dev/null \
		|| echo "No python3.13 on PATH: the layer works, but starts more slowly."

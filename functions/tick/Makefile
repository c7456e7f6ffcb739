# Everything that the tick imports is in the core layer.
build-TickFunction:
	cp app.py "$(ARTIFACTS_DIR)"

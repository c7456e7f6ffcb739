"""Where snapshots come from: HTTP, the browser, or the ones that were stored."""

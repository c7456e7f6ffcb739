"""From a request to a snapshot: by HTTP, in the browser, or from what was stored."""

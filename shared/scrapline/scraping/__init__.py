"""From a spec to its items. Nothing here knows of leases or MongoDB."""

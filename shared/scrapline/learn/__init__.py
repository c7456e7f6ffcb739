"""From a page to a spec: discovery, teaching by example, repair, and finding noise."""

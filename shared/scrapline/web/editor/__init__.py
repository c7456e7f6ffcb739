"""Adding and editing a scrap. The draft is its YAML, which every control of the form rewrites."""

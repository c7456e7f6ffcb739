"""The dashboard and its JSON API. Rendered on the server; nothing comes from another origin."""

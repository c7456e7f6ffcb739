"""The one diff of texts: for messages, webhooks, rules, commands, exports and the dashboard."""

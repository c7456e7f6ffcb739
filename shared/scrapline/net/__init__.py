"""Reaching other machines, for pages and webhooks alike. Every connection passes the guard."""

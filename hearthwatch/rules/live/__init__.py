"""A module for each live rule: `judge` finds its condition, and `words` says it. See `rules.registry`."""

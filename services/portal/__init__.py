"""The caregivers' pages and JSON API. `routing` declares routes, and `access_checks` guards them all."""

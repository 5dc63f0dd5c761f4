"""Accepted scans to stored estimates and stays, and surveys to the models that make them."""

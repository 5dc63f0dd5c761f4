"""The TCP protocol of most 4G care watches, which Traccar calls `watch`."""

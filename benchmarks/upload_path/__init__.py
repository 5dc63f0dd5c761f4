"""The CPU time of an upload, beside that of another checkout."""

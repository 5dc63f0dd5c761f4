"""SQL for teams, homes, residents, watches and accounts, and the record of who did what."""

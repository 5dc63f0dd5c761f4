"""SQL for alerts: what the rules read, who is told, and the outbox between them."""

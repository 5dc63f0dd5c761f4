"""What people do. Each action parses, checks, writes and records who did it."""

"""The words that every stage shares, such as scans, stays, presence and alerts. No input or output."""

"""From a rule's finding to the person who acts on it: alerts, contacts, pauses and the jobs behind them."""

"""Who may call: clients with tokens of their own, and their changes that wait for approval."""

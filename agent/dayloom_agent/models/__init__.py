"""Language models: what the agent needs of one, and the client that provides it."""

"""The gateway: one address for the tools of every service."""

"""English that several processes share."""

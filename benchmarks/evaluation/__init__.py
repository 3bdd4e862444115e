"""Grades a model on everyday requests, by what is in the databases afterwards."""

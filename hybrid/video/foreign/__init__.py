"""Explaining and auditing other people's recognisers, by their answers and by experiment."""

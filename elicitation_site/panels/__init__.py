"""Panels, with their questions, experts, rounds and answers."""

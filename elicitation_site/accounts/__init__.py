"""Facilitators' and managers' accounts."""

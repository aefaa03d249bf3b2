"""What a facilitator can do. Pages, the API and tasks share these, and check access first."""

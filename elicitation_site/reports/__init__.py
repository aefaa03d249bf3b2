"""Published results: the manager's pages and the report."""

"""Analyses of frozen studies, the jobs that compute them, and the dashboard."""

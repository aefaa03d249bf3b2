"""The REST API. It only translates: the actions and `panels.access` decide, as for the pages."""

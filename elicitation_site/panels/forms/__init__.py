"""What facilitators type. Forms read text into values; the actions validate their meaning."""

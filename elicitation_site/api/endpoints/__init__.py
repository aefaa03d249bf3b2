"""The operations, by topic. A function's name is its id in the schema, and its route's name."""

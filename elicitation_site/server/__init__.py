"""Running an install: its processes, its data folder and its faults."""

"""Results as people read them: Plotly figures, tables and sentences."""

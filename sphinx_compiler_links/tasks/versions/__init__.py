"""A folder of built versions: which pages they share, and what their readers need."""

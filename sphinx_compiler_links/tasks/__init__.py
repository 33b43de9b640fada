"""The work behind each command: sites and moves in, findings and edits out."""

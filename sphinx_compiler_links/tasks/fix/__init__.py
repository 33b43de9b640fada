"""`fix`: legacy links in text files, rewritten in place."""

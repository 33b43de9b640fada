"""The pages and anchors that git's history of the sources had, and where they are now."""

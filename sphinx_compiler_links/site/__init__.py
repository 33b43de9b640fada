"""A served site: what does a visitor get at this URL? Start at `open` and `visit`."""

"""`canonical`: the canonical links in a folder of built versions."""

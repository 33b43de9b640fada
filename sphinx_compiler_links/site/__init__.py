"""A built site or an inventory, read from disk or over HTTP."""

"""The moves language and its resolver. Nothing here knows Sphinx, HTML or the network."""

"""Sphinx sources, read without Sphinx: their pages, ids, labels, references and toctrees."""

"""The Sphinx side: settings in; references, files and warnings out. See `hooks` first."""

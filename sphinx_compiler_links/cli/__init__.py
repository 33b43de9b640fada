"""The `compiler-links` command: the only code that prints or exits."""

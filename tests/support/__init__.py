"""What the tests share: Sphinx projects, loopback servers, and reading built pages."""

"""Rules that make a web server answer an old URL with a 301."""

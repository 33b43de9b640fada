"""What we write for visitors: redirect pages, canonical links, old names and server rules."""

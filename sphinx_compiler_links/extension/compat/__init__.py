"""What depends on the inside of other software: the other redirect tools, and Sphinx itself."""

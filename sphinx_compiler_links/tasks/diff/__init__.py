"""`diff`: the URLs that a new build loses, and where the content of each went."""

- id: compiler-links-fix
  name: compiler-links fix
  description: Rewrite links to documentation pages that have moved.
  entry: compiler-links fix
  language: python
  types: [text]
- id: compiler-links-history
  name: compiler-links history
  description: Add a move for each page or section that was renamed since a revision.
  entry: compiler-links history
  args: [docs, --from, origin/main, --write, docs/moves.txt]
  language: python
  # A commit that only deletes a page has no file to name.
  pass_filenames: false
  always_run: true

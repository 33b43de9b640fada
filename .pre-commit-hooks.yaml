- id: compiler-links-fix
  name: compiler-links fix
  description: Rewrite links to documentation pages that have moved.
  entry: compiler-links fix
  language: python
  types: [text]

from sphinx_compiler_links.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())

- id: assayist
  name: assayist
  description: Finds fabricated results and invented names in AI-written code.
  entry: assayist check
  # pre-commit builds the wheel with maturin, which needs Rust.
  language: python
  files: '\.(pyi?|ipynb|vue|svelte|astro|java|[cm]?[jt]sx?|rs|go|c|h|cpp|cc|cxx|hpp|hh|hxx|md)$|(^|/)(requirements[^/]*\.txt|pyproject\.toml|package\.json|Cargo\.toml|go\.mod|pom\.xml)$'
  require_serial: true

- id: assayist-system
  name: assayist
  description: The same, with the assayist that is on PATH.
  entry: assayist check
  language: system
  files: '\.(pyi?|ipynb|vue|svelte|astro|java|[cm]?[jt]sx?|rs|go|c|h|cpp|cc|cxx|hpp|hh|hxx|md)$|(^|/)(requirements[^/]*\.txt|pyproject\.toml|package\.json|Cargo\.toml|go\.mod|pom\.xml)$'
  require_serial: true

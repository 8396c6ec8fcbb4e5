site_name: tftypes
theme: readthedocs
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            filters: ["!^_"]
            inherited_members: true
            show_attribute_values: false
            show_bases: false
            show_source: false
nav:
  - index.md
  - Finding shape bugs:
      - guides/code/shapes.md
      - guides/code/editors.md
      - reference/operations.md
      - reference/shapes-proof.md
  - Checking:
      - guides/code/annotations.md
      - guides/code/annotate.md
      - guides/code/static-checking.md
      - guides/code/mypy-plugin.md
      - guides/code/runtime-checking.md
      - guides/code/strategies.md
      - guides/code/from-jaxtyping.md
      - guides/code/library-authors.md
  - Values and specs:
      - guides/code/conversion.md
      - guides/code/hierarchy.md
      - guides/code/specs.md
      - guides/code/tensorflow.md
  - Models:
      - guides/models/model-files.md
      - guides/models/sharding.md
      - guides/models/checkpoints.md
      - guides/models/object-graph.md
      - guides/models/saved-models.md
      - guides/models/pipelines.md
      - guides/models/runners.md
      - guides/models/lite.md
      - reference/lite-flags.md
  - About:
      - reference/comparison.md
      - reference/figures.md
      - reference/limits.md
      - reference/versions.md
      - contributing.md
  - API reference:
      - reference/api/tftypes.md
      - reference/api/frameworks.md
      - reference/api/strategies.md
      - reference/api/sharding.md
      - reference/api/checkpoint.md
      - reference/api/objectgraph.md
      - reference/api/savedmodel.md
      - reference/api/pipeline.md
      - reference/api/runners.md
      - reference/api/lite.md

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
            filters: ["!^_", "!__$"]
            inherited_members: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_source: false
nav:
  - index.md
  - tutorial.md
  - Guides to code:
      - guides/code/shapes.md
      - guides/code/editors.md
      - guides/code/annotate.md
      - guides/code/annotations.md
      - guides/code/static-checking.md
      - guides/code/runtime-checking.md
      - guides/code/from-jaxtyping.md
      - guides/code/conversion.md
      - guides/code/specs.md
      - guides/code/tensorflow.md
      - guides/code/library-authors.md
  - Guides to models:
      - guides/models/model-files.md
      - guides/models/checkpoints.md
      - guides/models/saved-models.md
      - guides/models/object-graph.md
      - guides/models/pipelines.md
      - guides/models/runners.md
      - guides/models/lite.md
  - Reference:
      - reference/commands.md
      - reference/operations.md
      - reference/lite-flags.md
      - reference/limits.md
      - reference/versions.md
      - reference/figures.md
      - reference/proof.md
      - reference/scores.md
      - reference/comparison.md
  - API:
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
  - contributing.md

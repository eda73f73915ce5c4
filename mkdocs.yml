site_name: dcluster
theme: readthedocs
exclude_docs: reference.py
validation:
  anchors: warn
nav:
  - index.md
  - Tutorials:
      - tutorials/table.md
      - tutorials/photos.md
      - tutorials/text.md
      - tutorials/method.md
      - tutorials/plugin.md
  - Manual:
      - commands.md
      - data.md
      - scale.md
      - recipes.md
      - methods.md
      - results.md
      - python.md
      - plugins.md
      - architecture.md
  - Reference:
      - reference/commands.md
      - reference/recipe_keys.md
      - reference/components.md
      - reference/python_names.md

# The settings that DVC shows. A run adds those that differ from the last commit; remove any that you tire of.
stages:
  settings:
    cmd: exit 0
    frozen: true
    params:
    - ../params.yaml:
      - benchmark
      - ars.max_margin

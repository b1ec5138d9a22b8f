common_sources += files(
  'draws.c',
  'evaluate.c',
  'evaluate_plan.c',
  'fill.c',
  'machine.c',
  'reduce.c',
  'reduce_plan.c',
  'scalar.c',
  'steps.c',
  'tiling.c',
)
isa_sources += files(
  'casts.c',
  'copy.c',
  'extremes.c',
  'floats.c',
  'integers.c',
  'philox.c',
  'running.c',
  'sums.c',
  'table.c',
)

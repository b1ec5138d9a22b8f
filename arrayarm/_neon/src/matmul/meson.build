common_sources += files('blocked.c', 'job.c', 'limits.c', 'registry.c', 'schedule.c')
common_sources += files('path.c', 'staged.c', 'strategy.c')
isa_sources += files('float32.c', 'float64.c', 'uint8.c', 'uint16.c', 'uint32.c', 'uint64.c')
isa_sources += files('probes.c')

# Built for each instruction set but the portable one.
byte_sources = files('bytes/dots.c', 'bytes/tiles.c')
# Built again for a processor feature. registry.c checks for it before it chooses them.
feature_builds = [
  ['dotprod', 'neon', ['-march=armv8.2-a+dotprod'], byte_sources],
  ['i8mm', 'neon', ['-march=armv8.2-a+dotprod+i8mm'], files('bytes/tiles.c')],
  ['fmlal', 'neon', ['-march=armv8.2-a+fp16fml'], files('fmlal.c')],
  ['avx_vnni', 'avx2', ['-mavxvnni'], byte_sources],
  ['avx512_vnni', 'avx512', ['-mavx512vnni'], byte_sources],
]

common_sources += files('blocked.c', 'job.c', 'limits.c', 'schedule.c', 'staged.c', 'strategy.c')
isa_sources += files('float32.c', 'float64.c', 'uint8.c', 'uint16.c', 'uint32.c', 'uint64.c')
isa_sources += files('probes.c')

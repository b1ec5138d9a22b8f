common_sources += files('argsort.c', 'bins.c', 'search.c', 'sort.c', 'split.c')
isa_sources += files('kernels.c')

# One shared library that knows nothing of Python, and the cffi declarations that describe it.
cc = meson.get_compiler('c')
include = [include_directories('.'), core_headers]
system_libraries = [dependency('threads'), cc.find_library('m')]
base_flags = ['-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno']

api_headers = files('api/runtime.h')
# Built once, for any processor.
common_sources = [tables_header] + files(
  'blocks.c',
  'entry_points.c',
  'gather.c',
  'isa.c',
  'masks.c',
  'pool.c',
  'ranges.c',
  'scan.c',
  'scratch.c',
  'select.c',
  'shares.c',
  'stacks.c',
)
isa_sources = [] # built once for each instruction set

api_headers += files('api/matmul.h')
subdir('matmul')

subdir('evaluate')
subdir('order')

# isa.c checks for exactly these features before it chooses a set.
isa_flags = {'portable': []}
if host_machine.cpu_family() == 'aarch64'
  isa_flags += {'neon': []}
elif host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mf16c']
  isa_flags += {
    'avx2': avx2,
    'avx512': avx2 + ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl'],
  }
endif

only_isa = get_option('only_isa')
if only_isa != ''
  isa_flags = {only_isa: isa_flags[only_isa]}
  base_flags += ['-DAA_ONLY_ISA=' + only_isa, '-DAA_ONLY_ISA_CODE=AA_' + only_isa.to_upper()]
endif

# Each has a name, an instruction set, more flags and its sources.
builds = []
foreach isa, flags : isa_flags
  builds += [[isa, isa, [], isa_sources + (isa == 'portable' ? [] : byte_sources)]]
endforeach
# An older compiler leaves out the features that it does not know.
foreach build : feature_builds
  if build[1] in isa_flags and cc.has_multi_arguments(build[2])
    builds += [build]
  endif
endforeach

kernels = []
built = []
foreach build : builds
  name = build[0]
  isa = build[1]
  built += '-DAA_BUILT_' + name.to_upper()
  macros = ['-DAA_ISA=' + name, '-DAA_ISA_' + isa.to_upper(), '-DAA_FOR_' + name.to_upper()]
  kernels += static_library(
    name,
    [tables_header, build[3]],
    c_args: base_flags + isa_flags[isa] + build[2] + macros,
    include_directories: include,
    pic: true,
  )
endforeach

native_library = shared_library(
  'arrayarm',
  common_sources,
  c_args: base_flags + built,
  include_directories: include,
  link_whole: kernels,
  # Workers outlive every call, so the code under them must never be unloaded.
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic'],
  dependencies: system_libraries,
  install: true,
  install_dir: package_dir / '_neon',
)

custom_target(
  input: [files('api/declare.py'), api_headers],
  output: '_declarations.py',
  command: [python, '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: package_dir / '_neon',
  install_tag: 'python-runtime',
)

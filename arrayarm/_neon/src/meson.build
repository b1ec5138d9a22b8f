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
isa_sources = [tables_header] # built once for each instruction set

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

kernels = []
foreach isa, flags : isa_flags
  kernels += static_library(
    isa,
    isa_sources,
    c_args: base_flags + flags + ['-DAA_ISA=' + isa, '-DAA_ISA_' + isa.to_upper()],
    include_directories: include,
    pic: true,
  )
endforeach

native_library = shared_library(
  'arrayarm',
  common_sources,
  c_args: base_flags,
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

project(
  'arrayarm',
  'c',
  'cython',
  meson_version: '>=1.3',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release'],
)

if host_machine.system() != 'linux'
  error('arrayarm needs Linux: its thread pool is built on futexes and CPU affinity.')
endif

python = import('python').find_installation(pure: false)
package_dir = python.get_install_dir() / 'arrayarm'

subdir('arrayarm/_core')
subdir('arrayarm/_neon/src')
cython_modules += {
  '_neon': ['gufuncs', 'kernels', 'ordering', 'selection'],
  '_cl': ['interpreter', 'launcher', 'queue', 'recipes'],
}

# A cross build names the headers and the file suffix of the Python that will load the modules.
target_python = meson.get_external_property('python_includes', [])
python_headers = target_python.length() > 0 ? declare_dependency(
  compile_args: target_python,
) : python.dependency()
suffix = meson.get_external_property('extension_suffix', python.get_variable('EXT_SUFFIX'))
numpy_headers = run_command(python, '-c', 'import numpy; print(numpy.get_include())', check: true)

# Cython's C is long, and gains nothing from -O3.
cython_optimization = get_option('optimization') == '3' ? '2' : get_option('optimization')
if not get_option('optimize_core')
  cython_optimization = '0'
endif

directives = [
  'auto_pickle=False',
  'binding=False',
  'boundscheck=False',
  'cdivision=True',
  'embedsignature=True',
  'embedsignature.format=clinic',
  # The free lists and the rings of pending work have no locks, so importing turns the GIL on.
  'freethreading_compatible=False',
  'wraparound=False',
]

# Cython's output is the same for every processor, Python version and compiler flag.
generated_c = {}
if get_option('generated_c') != ''
  search = 'import glob, sys; print(*glob.glob("*.so.p/*.pyx.c", root_dir=sys.argv[1]))'
  folder = meson.project_source_root() / get_option('generated_c')
  foreach path : run_command(python, '-c', search, folder, check: true).stdout().split()
    generated_c += {path.split('.')[0]: folder / path}
  endforeach
endif

foreach package, modules : cython_modules
  foreach module : modules
    source = 'arrayarm' / package / module + '.pyx'
    if get_option('generated_c') != ''
      source = generated_c[module]
    endif
    shared_module(
      module + suffix.replace('.so', ''),
      [files(source), tables_header],
      name_prefix: '',
      cython_args: ['-3', '-I', meson.project_source_root(), '-X', ','.join(directives)],
      c_args: [
        '-isystem' + numpy_headers.stdout().strip(),
        '-DNPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION',
        '-DNPY_TARGET_VERSION=NPY_2_0_API_VERSION',
        '-DCYTHON_CLINE_IN_TRACEBACK=0',
        '-fno-plt',
        '-fwrapv',
        '-Wno-missing-field-initializers', # Cython's types lack a slot that Python 3.15 adds
      ],
      override_options: ['optimization=' + cython_optimization],
      gnu_symbol_visibility: 'hidden',
      include_directories: [core_headers, include],
      dependencies: python_headers,
      install: true,
      install_dir: package_dir / package,
    )
  endforeach
endforeach

# A source tree that has been run holds bytecode, and exclusions cannot be patterns.
listing = 'import glob, sys; print(*glob.glob(sys.argv[1], root_dir="arrayarm", recursive=True))'
bytecode = run_command(python, '-c', listing, '**/__pycache__', check: true).stdout().split()
cython_sources = []
foreach pattern : ['**/*.pyx', '**/*.px[di]']
  cython_sources += run_command(python, '-c', listing, pattern, check: true).stdout().split()
endforeach

install_subdir(
  'arrayarm',
  install_dir: python.get_install_dir(),
  exclude_directories: ['_core/src', '_neon/src'] + bytecode,
  exclude_files: ['_core/meson.build'] + cython_sources,
)

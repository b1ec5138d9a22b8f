# The compiled core. Each backend adds its own modules to `cython_modules`.
tables_header = custom_target(
  input: files('src/write_tables.py'),
  depend_files: files('dtypes.py', 'operations.py'),
  output: 'tables.h',
  command: [python, '@INPUT@', '@OUTPUT@'],
)
core_headers = include_directories('.', 'src')

cython_modules = {
  '_core': [
    'along',
    'array',
    'buffers',
    'deferring',
    'descriptor',
    'dispatch',
    'draws',
    'elementwise',
    'fusion',
    'host',
    'joining',
    'layout',
    'loops',
    'numbers',
    'pieces',
    'products',
    'program',
    'routine',
    'structure',
    'view',
    'views',
  ],
}

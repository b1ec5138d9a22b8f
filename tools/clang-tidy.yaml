Checks:
  - bugprone-*
  - clang-analyzer-*
  - performance-*
  - portability-*
  # Neighbouring sizes and strides are the nature of a kernel.
  - -bugprone-easily-swappable-parameters
  # It asks for memcpy_s and its kin, which glibc does not have.
  - -clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling
WarningsAsErrors: "*"

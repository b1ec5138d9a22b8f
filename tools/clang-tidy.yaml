Checks:
  - bugprone-*
  - clang-analyzer-*
  - performance-*
  - portability-*
  # Neighbouring sizes and strides are the nature of a kernel.
  - -bugprone-easily-swappable-parameters
  # It asks for memcpy_s and its kin, which glibc does not have.
  - -clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling
  # Counts within a tile are ints, and cost estimates are doubles.
  - -bugprone-narrowing-conversions
  - -bugprone-implicit-widening-of-multiplication-result
  # Macros take type names, which cannot be put in parentheses.
  - -bugprone-macro-parentheses
  # It cannot look up aa_arities, so it supposes that a step's operands are unset.
  - -clang-analyzer-core.UndefinedBinaryOperatorResult
WarningsAsErrors: "*"

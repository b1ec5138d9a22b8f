// What precedes the scalar_*.cl files, which codegen.py includes once per dtype with these set:
//   T, T_BITS   the type and its width       FN(name)    name, suffixed with the dtype
//   IS_BOOL, IS_SIGNED, IS_INTEGER, IS_COMPLEX           LOWEST, HIGHEST   the ends of its order
//   REAL        the type of one component    REAL_FN(name), and REAL_MAX and the like
// It also writes an enum of the dtypes, as DTYPE_BOOL and so on, from the dtype table.

// Every operation rounds by itself, so that fusing an expression changes no bit.
#pragma OPENCL FP_CONTRACT OFF

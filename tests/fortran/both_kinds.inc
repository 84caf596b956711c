#define INDEX c_int32_t
#include "routines.inc"
#define INDEX c_int64_t
#include "routines.inc"
#undef PRECISION
#undef GM

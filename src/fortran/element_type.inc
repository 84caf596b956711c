/* The routines of one element type. Define TYPE_MODULE, LETTER, PRECISION and IS_COMPLEX first. */
#if IS_COMPLEX
#define ELEMENT complex(PRECISION)
#define SCALAR ELEMENT, intent(in)
#define GEDOT 'gedotu'
#else
#define ELEMENT real(PRECISION)
#define SCALAR ELEMENT, value
#define GEDOT 'gedot'
#endif
#define C_NAME(routine) bind(C, name='gm_' // LETTER // routine)

module TYPE_MODULE
  use, intrinsic :: iso_c_binding
  use gpumat_support
  use gpumat_operands
  implicit none
  private
  public :: gemm, gemm_batch_strided, gemv, had, had_broadcast, gedot, syrk, gm_matmul
  integer, parameter :: i64 = c_int64_t

#include "c_routines.inc"

  interface gemm
    module procedure gemm_32, gemm_64
  end interface
  interface gemm_batch_strided
    module procedure gemm_batch_strided_32, gemm_batch_strided_64
  end interface
  interface gemv
    module procedure gemv_32, gemv_64
  end interface
  interface had
    module procedure had_32, had_64
  end interface
  interface had_broadcast
    module procedure had_broadcast_32, had_broadcast_64
  end interface
  interface gedot
    module procedure gedot_32, gedot_64
  end interface
  interface syrk
    module procedure syrk_32, syrk_64
  end interface
#if IS_COMPLEX
  public :: gedotc, herk
  interface gedotc
    module procedure gedotc_32, gedotc_64
  end interface
  interface herk
    module procedure herk_32, herk_64
  end interface
#endif
  interface gm_matmul
    module procedure matrix_matrix, matrix_vector, vector_matrix
  end interface

contains

/* The traditional preprocessor joins two words with an empty comment. */
#define INDEX c_int32_t
#define SIZED(name) name/**/_32
#include "routines.inc"

#define INDEX c_int64_t
#define SIZED(name) name/**/_64
#include "routines.inc"

#include "matmul.inc"

#include "packing.inc"
end module

#undef TYPE_MODULE
#undef LETTER
#undef PRECISION
#undef IS_COMPLEX
#undef ELEMENT
#undef SCALAR
#undef GEDOT

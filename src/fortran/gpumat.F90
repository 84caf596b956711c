! The module gpumat: every function of gpumat.h under the same name, and gm_matmul.
! `make` runs this file through the C preprocessor, and installs the result as plain Fortran 2018.
#include "support.inc"

#include "operands.inc"

#define TYPE_MODULE gpumat_s
#define LETTER 's'
#define PRECISION c_float
#define IS_COMPLEX 0
#include "element_type.inc"

#define TYPE_MODULE gpumat_d
#define LETTER 'd'
#define PRECISION c_double
#define IS_COMPLEX 0
#include "element_type.inc"

#define TYPE_MODULE gpumat_c
#define LETTER 'c'
#define PRECISION c_float
#define IS_COMPLEX 1
#include "element_type.inc"

#define TYPE_MODULE gpumat_z
#define LETTER 'z'
#define PRECISION c_double
#define IS_COMPLEX 1
#include "element_type.inc"

module gpumat
  use gpumat_support
  use gpumat_s, gm_sgemm => gemm, gm_sgemm_batch_strided => gemm_batch_strided, &
    gm_sgemv => gemv, gm_shad => had, gm_shad_broadcast => had_broadcast, &
    gm_sgedot => gedot, gm_ssyrk => syrk
  use gpumat_d, gm_dgemm => gemm, gm_dgemm_batch_strided => gemm_batch_strided, &
    gm_dgemv => gemv, gm_dhad => had, gm_dhad_broadcast => had_broadcast, &
    gm_dgedot => gedot, gm_dsyrk => syrk
  use gpumat_c, gm_cgemm => gemm, gm_cgemm_batch_strided => gemm_batch_strided, &
    gm_cgemv => gemv, gm_chad => had, gm_chad_broadcast => had_broadcast, &
    gm_cgedotu => gedot, gm_cgedotc => gedotc, gm_csyrk => syrk, gm_cherk => herk
  use gpumat_z, gm_zgemm => gemm, gm_zgemm_batch_strided => gemm_batch_strided, &
    gm_zgemv => gemv, gm_zhad => had, gm_zhad_broadcast => had_broadcast, &
    gm_zgedotu => gedot, gm_zgedotc => gedotc, gm_zsyrk => syrk, gm_zherk => herk
  implicit none
end module

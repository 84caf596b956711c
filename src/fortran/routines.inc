/* The routines of one element type, for integers of the kind INDEX. SIZED gives their names.
   Arrays are assumed-rank so that, as in BLAS, any rank will do, and so will a first element. */
#define INPUT ELEMENT, intent(in), target
#define OUTPUT ELEMENT, intent(inout), target
#define PACKED ELEMENT, allocatable, target

  integer(c_int) function SIZED(gemm)(layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, &
      beta, c, ldc) result(status)
    integer(c_int), intent(in) :: layout, transa, transb
    integer(INDEX), intent(in) :: m, n, k, lda, ldb, ldc
    ELEMENT, intent(in) :: alpha, beta
    INPUT :: a(..), b(..)
    OUTPUT :: c(..)
    PACKED :: packed_a(:), packed_b(:), packed_c(:)
    status = c_gemm(layout, transa, transb, int(m, i64), int(n, i64), int(k, i64), alpha, &
      address(a, packed_a), int(lda, i64), address(b, packed_b), int(ldb, i64), beta, &
      address(c, packed_c), int(ldc, i64))
    call unpack_to(c, packed_c)
  end function

  integer(c_int) function SIZED(gemm_batch_strided)(layout, transa, transb, m, n, k, alpha, &
      a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, batch) result(status)
    integer(c_int), intent(in) :: layout, transa, transb
    integer(INDEX), intent(in) :: m, n, k, lda, stride_a, ldb, stride_b, ldc, stride_c, batch
    ELEMENT, intent(in) :: alpha, beta
    INPUT :: a(..), b(..)
    OUTPUT :: c(..)
    PACKED :: packed_a(:), packed_b(:), packed_c(:)
    status = c_gemm_batch_strided(layout, transa, transb, int(m, i64), int(n, i64), int(k, i64), &
      alpha, address(a, packed_a), int(lda, i64), int(stride_a, i64), address(b, packed_b), &
      int(ldb, i64), int(stride_b, i64), beta, address(c, packed_c), int(ldc, i64), &
      int(stride_c, i64), int(batch, i64))
    call unpack_to(c, packed_c)
  end function

  integer(c_int) function SIZED(gemv)(layout, trans, m, n, alpha, a, lda, x, incx, &
      beta, y, incy) result(status)
    integer(c_int), intent(in) :: layout, trans
    integer(INDEX), intent(in) :: m, n, lda, incx, incy
    ELEMENT, intent(in) :: alpha, beta
    INPUT :: a(..), x(..)
    OUTPUT :: y(..)
    PACKED :: packed_a(:), packed_x(:), packed_y(:)
    status = c_gemv(layout, trans, int(m, i64), int(n, i64), alpha, address(a, packed_a), &
      int(lda, i64), address(x, packed_x), int(incx, i64), beta, address(y, packed_y), &
      int(incy, i64))
    call unpack_to(y, packed_y)
  end function

#define ROUTINE SIZED(had)
#define C_ROUTINE c_had
#include "elementwise.inc"

#define ROUTINE SIZED(had_broadcast)
#define C_ROUTINE c_had_broadcast
#include "elementwise.inc"

#define ROUTINE SIZED(gedot)
#define C_ROUTINE c_gedot
#include "matrix_dot.inc"

#define ROUTINE SIZED(syrk)
#define C_ROUTINE c_syrk
#define FACTOR ELEMENT
#include "rank_k.inc"

#if IS_COMPLEX
#define ROUTINE SIZED(gedotc)
#define C_ROUTINE c_gedotc
#include "matrix_dot.inc"

#define ROUTINE SIZED(herk)
#define C_ROUTINE c_herk
#define FACTOR real(PRECISION)
#include "rank_k.inc"
#endif

#undef INDEX
#undef SIZED

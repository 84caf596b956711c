/* The C routines of one element type, as gpumat.h declares them. */
  interface
    integer(c_int) function c_gemm(layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, &
        beta, c, ldc) C_NAME('gemm')
      import
      integer(c_int), value :: layout, transa, transb
      integer(i64), value :: m, n, k, lda, ldb, ldc
      SCALAR :: alpha, beta
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function c_gemm_batch_strided(layout, transa, transb, m, n, k, alpha, &
        a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, batch) &
        C_NAME('gemm_batch_strided')
      import
      integer(c_int), value :: layout, transa, transb
      integer(i64), value :: m, n, k, lda, stride_a, ldb, stride_b, ldc, stride_c, batch
      SCALAR :: alpha, beta
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function c_gemv(layout, trans, m, n, alpha, a, lda, x, incx, beta, y, incy) &
        C_NAME('gemv')
      import
      integer(c_int), value :: layout, trans
      integer(i64), value :: m, n, lda, incx, incy
      SCALAR :: alpha, beta
      type(c_ptr), value :: a, x, y
    end function
    integer(c_int) function c_had(layout, transa, transb, m, n, alpha, a, lda, b, ldb, &
        beta, c, ldc) C_NAME('had')
      import
      integer(c_int), value :: layout, transa, transb
      integer(i64), value :: m, n, lda, ldb, ldc
      SCALAR :: alpha, beta
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function c_had_broadcast(layout, transa, transb, m, n, alpha, a, lda, b, ldb, &
        beta, c, ldc) C_NAME('had_broadcast')
      import
      integer(c_int), value :: layout, transa, transb
      integer(i64), value :: m, n, lda, ldb, ldc
      SCALAR :: alpha, beta
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function c_gedot(layout, m, n, a, lda, b, ldb, result) C_NAME(GEDOT)
      import
      integer(c_int), value :: layout
      integer(i64), value :: m, n, lda, ldb
      type(c_ptr), value :: a, b, result
    end function
    integer(c_int) function c_syrk(layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc) &
        C_NAME('syrk')
      import
      integer(c_int), value :: layout, uplo, trans
      integer(i64), value :: n, k, lda, ldc
      SCALAR :: alpha, beta
      type(c_ptr), value :: a, c
    end function
#if IS_COMPLEX
    integer(c_int) function c_herk(layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc) &
        C_NAME('herk')
      import
      integer(c_int), value :: layout, uplo, trans
      integer(i64), value :: n, k, lda, ldc
      real(PRECISION), value :: alpha, beta
      type(c_ptr), value :: a, c
    end function
    integer(c_int) function c_gedotc(layout, m, n, a, lda, b, ldb, result) C_NAME('gedotc')
      import
      integer(c_int), value :: layout
      integer(i64), value :: m, n, lda, ldb
      type(c_ptr), value :: a, b, result
    end function
#endif
  end interface

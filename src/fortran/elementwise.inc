/* had or had_broadcast, as ROUTINE, which calls C_ROUTINE. */
  integer(c_int) function ROUTINE (layout, transa, transb, m, n, alpha, a, lda, b, ldb, &
      beta, c, ldc) result(status)
    integer(c_int), intent(in) :: layout, transa, transb
    integer(INDEX), intent(in) :: m, n, lda, ldb, ldc
    ELEMENT, intent(in) :: alpha, beta
    INPUT :: a(..), b(..)
    OUTPUT :: c(..)
    PACKED :: packed_a(:), packed_b(:), packed_c(:)
    status = C_ROUTINE (layout, transa, transb, int(m, i64), int(n, i64), alpha, &
      address(a, packed_a), int(lda, i64), address(b, packed_b), int(ldb, i64), beta, &
      address(c, packed_c), int(ldc, i64))
    call unpack_to(c, packed_c)
  end function
#undef ROUTINE
#undef C_ROUTINE

/* gedot, gedotu or gedotc, as ROUTINE, which calls C_ROUTINE. */
  integer(c_int) function ROUTINE (layout, m, n, a, lda, b, ldb, result) result(status)
    integer(c_int), intent(in) :: layout
    integer(INDEX), intent(in) :: m, n, lda, ldb
    INPUT :: a(..), b(..)
    ELEMENT, intent(inout), target :: result
    PACKED :: packed_a(:), packed_b(:)
    status = C_ROUTINE (layout, int(m, i64), int(n, i64), address(a, packed_a), int(lda, i64), &
      address(b, packed_b), int(ldb, i64), c_loc(result))
  end function
#undef ROUTINE
#undef C_ROUTINE

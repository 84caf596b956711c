/* syrk or herk, as ROUTINE, which calls C_ROUTINE with an alpha and a beta of the type FACTOR. */
  integer(c_int) function ROUTINE (layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc) &
      result(status)
    integer(c_int), intent(in) :: layout, uplo, trans
    integer(INDEX), intent(in) :: n, k, lda, ldc
    FACTOR, intent(in) :: alpha, beta
    INPUT :: a(..)
    OUTPUT :: c(..)
    PACKED :: packed_a(:), packed_c(:)
    status = C_ROUTINE (layout, uplo, trans, int(n, i64), int(k, i64), alpha, &
      address(a, packed_a), int(lda, i64), beta, address(c, packed_c), int(ldc, i64))
    call unpack_to(c, packed_c)
  end function
#undef ROUTINE
#undef C_ROUTINE
#undef FACTOR

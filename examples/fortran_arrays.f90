! How do I multiply Fortran arrays? With gm_matmul as with matmul, or with BLAS's arguments.
program fortran_arrays
  use gpumat
  implicit none
  real :: a(2, 3), b(3, 2), c(2, 2)
  integer :: i
  a = reshape([(i, i = 1, 6)], shape(a))
  b = reshape([(i, i = 1, 6)], shape(b))

  c = gm_matmul(a, b)
  print '(2f6.1)', transpose(c)

  ! c = 2 a b + c
  if (gm_sgemm(GM_COL_MAJOR, GM_NO_TRANS, GM_NO_TRANS, 2, 2, 3, 2.0, a, 2, b, 3, 1.0, c, 2) &
    /= GM_SUCCESS) error stop gm_last_error()
  print '(2f6.1)', transpose(c)
  print '(2a)', 'computed by ', gm_last_route()
end program

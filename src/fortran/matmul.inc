/* gm_matmul for one element type. */
  function matrix_matrix(a, b, status) result(c)
    ELEMENT, intent(in) :: a(:, :), b(:, :)
    integer, intent(out), optional :: status
    ELEMENT, allocatable :: c(:, :)
    allocate (c(size(a, 1, i64), size(b, 2, i64)))
    call multiply(shape(a, i64), shape(b, i64), a, b, c, status)
  end function

  function matrix_vector(a, b, status) result(c)
    ELEMENT, intent(in) :: a(:, :), b(:)
    integer, intent(out), optional :: status
    ELEMENT, allocatable :: c(:)
    allocate (c(size(a, 1, i64)))
    call multiply(shape(a, i64), [shape(b, i64), 1_i64], a, b, c, status)
  end function

  function vector_matrix(a, b, status) result(c)
    ELEMENT, intent(in) :: a(:), b(:, :)
    integer, intent(out), optional :: status
    ELEMENT, allocatable :: c(:)
    allocate (c(size(b, 2, i64)))
    call multiply([1_i64, shape(a, i64)], shape(b, i64), a, b, c, status)
  end function

  subroutine multiply(a_shape, b_shape, a, b, c, status)
    integer(i64), intent(in) :: a_shape(2), b_shape(2)
    ELEMENT, intent(in) :: a(*), b(*)
    ELEMENT, intent(inout) :: c(*)
    integer, intent(out), optional :: status
    ELEMENT, parameter :: one = 1, zero = 0
    integer(c_int) :: outcome
    if (.not. shapes_fit(a_shape(2), b_shape(1), status)) return
    associate (m => a_shape(1), k => a_shape(2), n => b_shape(2))
      outcome = gemm(GM_COL_MAJOR, GM_NO_TRANS, GM_NO_TRANS, m, n, k, one, a, max(m, 1_i64), &
        b, max(k, 1_i64), zero, c, max(m, 1_i64))
    end associate
    call report(outcome, gm_last_error(), status)
  end subroutine

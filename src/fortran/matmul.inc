/* gm_matmul for one element type. */
  function matrix_matrix(a, b, status) result(c)
    ELEMENT, intent(in), target :: a(:, :), b(:, :)
    integer, intent(out), optional :: status
    ELEMENT :: c(size(a, 1, i64), size(b, 2, i64))
    ELEMENT, allocatable, target :: packed_a(:, :), packed_b(:, :)
    call multiply(matrix_operand(a, packed_a), matrix_operand(b, packed_b), c, status)
  end function

  function matrix_vector(a, b, status) result(c)
    ELEMENT, intent(in), target :: a(:, :), b(:)
    integer, intent(out), optional :: status
    ELEMENT :: c(size(a, 1, i64))
    ELEMENT, allocatable, target :: packed_a(:, :), packed_b(:)
    call multiply(matrix_operand(a, packed_a), vector_operand(b, size(b, 1, i64), 1_i64, packed_b), &
      c, status)
  end function

  function vector_matrix(a, b, status) result(c)
    ELEMENT, intent(in), target :: a(:), b(:, :)
    integer, intent(out), optional :: status
    ELEMENT :: c(size(b, 2, i64))
    ELEMENT, allocatable, target :: packed_a(:), packed_b(:, :)
    call multiply(vector_operand(a, 1_i64, size(a, 1, i64), packed_a), matrix_operand(b, packed_b), &
      c, status)
  end function

  type(operand) function matrix_operand(x, packed) result(view)
    ELEMENT, intent(in), target :: x(:, :)
    ELEMENT, allocatable, intent(out), target :: packed(:, :)
    view = dense(c_null_ptr, size(x, 1, i64), size(x, 2, i64))
    if (view%rows == 0 .or. view%cols == 0) return
    view%data = c_loc(x(1, 1))
    if (fits_blas(view, c_loc(x(min(2_i64, view%rows), 1)), c_loc(x(1, min(2_i64, view%cols))), &
      storage_size(x))) return
    allocate (packed, source=x)
    view%data = c_loc(packed)
  end function

  type(operand) function vector_operand(x, rows, cols, packed) result(view)
    ELEMENT, intent(in), target :: x(:)
    integer(i64), intent(in) :: rows, cols
    ELEMENT, allocatable, intent(out), target :: packed(:)
    view = dense(c_null_ptr, rows, cols)
    if (rows == 0 .or. cols == 0) return
    view%data = c_loc(x(1))
    if (fits_blas(view, c_loc(x(min(2_i64, rows))), c_loc(x(min(2_i64, cols))), storage_size(x))) return
    allocate (packed, source=x)
    view%data = c_loc(packed)
  end function

  subroutine multiply(a, b, c, status)
    type(operand), intent(in) :: a, b
    ELEMENT, intent(inout), target :: c(*)
    integer, intent(out), optional :: status
    ELEMENT, parameter :: one = 1, zero = 0
    if (.not. shapes_fit(a%cols, b%rows, status)) return
    call report(c_gemm(GM_COL_MAJOR, a%op, b%op, a%rows, b%cols, a%cols, one, a%data, a%ld, &
      b%data, b%ld, zero, c_loc(c), max(a%rows, 1_i64)), status)
  end subroutine

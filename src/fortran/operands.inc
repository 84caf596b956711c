! The part of gm_matmul that does not depend on an element type.
module gpumat_operands
  use, intrinsic :: iso_c_binding
  use gpumat_support
  implicit none

  ! A rows x cols array, as a column-major gemm takes it.
  type :: operand
    type(c_ptr) :: data
    integer(c_int64_t) :: rows, cols, ld
    integer(c_int) :: op
  end type

contains

  type(operand) function dense(data, rows, cols)
    type(c_ptr), intent(in) :: data
    integer(c_int64_t), intent(in) :: rows, cols
    dense = operand(data, rows, cols, max(rows, 1_c_int64_t), GM_NO_TRANS)
  end function

  ! Sets the ld and op of a section or a transpose, given the elements below and beside its first.
  ! False if there are none that describe it.
  logical function fits_blas(view, below, beside, element_bits)
    type(operand), intent(inout) :: view
    type(c_ptr), intent(in) :: below, beside
    integer, intent(in) :: element_bits
    integer(c_intptr_t) :: bytes, first, down, across
    bytes = element_bits / 8
    first = transfer(view%data, first)
    down = merge(transfer(below, first) - first, bytes, view%rows > 1)
    across = merge(transfer(beside, first) - first, bytes, view%cols > 1)
    fits_blas = mod(down, bytes) == 0 .and. mod(across, bytes) == 0
    if (.not. fits_blas .or. (down == bytes .and. view%cols == 1)) return
    if (down == bytes .and. across >= view%rows * bytes) then
      view%ld = across / bytes
    else if (across == bytes .and. down >= view%cols * bytes) then
      view%ld = down / bytes
      view%op = GM_TRANS
    else
      fits_blas = .false.
    end if
  end function

  logical function shapes_fit(a_columns, b_rows, status)
    integer(c_int64_t), intent(in) :: a_columns, b_rows
    integer, intent(out), optional :: status
    character(100) :: message
    shapes_fit = a_columns == b_rows
    if (shapes_fit) return
    write (message, '(a, i0, a, i0, a)') 'gm_matmul: a has ', a_columns, ' columns, but b has ', &
      b_rows, ' rows'
    if (.not. present(status)) error stop trim(message)
    status = GM_INVALID_ARGUMENT
  end function

  ! As with allocate's stat, a failure that nobody asked to hear of stops the program.
  subroutine report(outcome, status)
    integer(c_int), intent(in) :: outcome
    integer, intent(out), optional :: status
    if (present(status)) then
      status = outcome
    else if (outcome /= GM_SUCCESS) then
      error stop gm_last_error()
    end if
  end subroutine
end module

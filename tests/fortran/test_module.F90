! The module against the intrinsics. The data is small integers, so every answer is exact.
program test_module
  use, intrinsic :: iso_c_binding
  use gpumat
  implicit none
  integer :: passed = 0

#define ELEMENT real(PRECISION)
#define IS_COMPLEX 0
#define PRECISION c_float
#define GM(routine) gm_s/**/routine
#include "both_kinds.inc"
#define PRECISION c_double
#define GM(routine) gm_d/**/routine
#include "both_kinds.inc"

#undef ELEMENT
#undef IS_COMPLEX
#define ELEMENT complex(PRECISION)
#define IS_COMPLEX 1
#define PRECISION c_float
#define GM(routine) gm_c/**/routine
#include "both_kinds.inc"
#define PRECISION c_double
#define GM(routine) gm_z/**/routine
#include "both_kinds.inc"

  call test_reports()
  call test_device_memory()
  call test_arrays_without_gaps_are_not_copied()
  call test_matmul_copies_no_block_or_transpose()
  call test_matmul_into_an_input()
  print '(a, i0, a)', 'Fortran: ', passed, ' checks passed'

contains

  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) error stop 'failed: ' // what // ' ' // gm_last_error()
    passed = passed + 1
  end subroutine

  subroutine succeeds(status)
    integer(c_int), intent(in) :: status
    call check(status == GM_SUCCESS, 'a call')
  end subroutine

  subroutine test_reports()
    real :: a(2, 2), c(2, 2)
    real, allocatable :: product(:, :)
    character(20), parameter :: padded_name = 'Kernel'
    type(gm_certificate) :: certificate
    integer :: status
    a = 1
    c = 7
    status = gm_sgemm(GM_COL_MAJOR, GM_NO_TRANS, GM_NO_TRANS, 2, 2, 2, 1., a, 1, a, 2, 0., c, 2)
    call check(status == GM_INVALID_ARGUMENT .and. all(c == 7), 'a bad lda')
    call check(index(gm_last_error(), 'gm_sgemm: lda = 1,') == 1, 'its message')
    call check(gm_status_string(GM_VERIFY_FAILED) == 'verify failed', 'gm_status_string')
    allocate (product, source=gm_matmul(a, a(:1, :), status))
    call check(status == GM_INVALID_ARGUMENT, 'shapes that do not fit')

    call check(gm_set_option('backend', 'tpu') == GM_INVALID_ARGUMENT, 'a bad option')
    call succeeds(gm_set_option(padded_name, 'loop'))
    c = gm_matmul(a, a, status)
    call check(status == GM_SUCCESS, 'the status of gm_matmul')
    call check(len(gm_last_error()) == 0, 'no error')
    call check(gm_last_route() == 'host loop', 'gm_last_route')
    call succeeds(gm_set_option('kernel', ''))
    call check(gm_decline_host_work(1) == 0, 'gm_decline_host_work')
    c = gm_matmul(a, a, status)
    call check(status == GM_DECLINED, 'a declined call')
    call check(gm_decline_host_work(0) == 1, 'its previous setting')
    call succeeds(gm_last_certificate(certificate))
    call check(certificate%tiles == 0, 'gm_last_certificate')
    call check(index(gm_describe(), 'OpenBLAS') > 0, 'gm_describe')
    call check(verify(gm_version(), '0123456789.') == 0, 'gm_version')
  end subroutine

  subroutine test_device_memory()
    real, target :: host(2, 2, 2)
    real, pointer :: device(:, :, :)
    type(c_ptr) :: memory
    host = reshape([1, 2, 3, 4], shape(host), pad=[0])
    call gm_set_stream(c_null_ptr)
    call check(.not. c_associated(gm_get_stream()), 'gm_get_stream')
    call succeeds(gm_malloc(memory, 4 * size(host)))
    call c_f_pointer(memory, device, shape(host))
    call succeeds(gm_copy(memory, c_loc(host), c_sizeof(host)))
    call succeeds(gm_sgemm(GM_COL_MAJOR, GM_NO_TRANS, GM_NO_TRANS, 2, 2, 2, 1., device, 2, &
      device(:, :, 1), 2, 0., device(1, 1, 2), 2))
    call succeeds(gm_synchronize())
    call succeeds(gm_copy(c_loc(host), memory, 4 * size(host)))
    call check(all([host(:, :, 2)] == [7, 10, 15, 22]), 'a product in device memory')
    call succeeds(gm_free(memory))
    call succeeds(gm_release_memory())
  end subroutine

  ! Host code cannot read device memory, and nothing can read this address. With alpha 0 and
  ! beta 1 the library does not try.
  subroutine test_arrays_without_gaps_are_not_copied()
    real, pointer :: unreadable(:, :, :)
    call c_f_pointer(transfer(64_c_intptr_t, c_null_ptr), unreadable, [2, 2, 2])
    call succeeds(gm_sgemm(GM_COL_MAJOR, GM_NO_TRANS, GM_NO_TRANS, 2, 2, 2, 0., unreadable, 2, &
      unreadable(1, 1, 2), 2, 1., unreadable(:, :, 2), 2))
  end subroutine

  ! A call that is declined reads nothing.
  subroutine test_matmul_copies_no_block_or_transpose()
    real, pointer :: unreadable(:, :)
    real :: c(2, 3), y(2)
    integer :: status(2), setting
    call c_f_pointer(transfer(64_c_intptr_t, c_null_ptr), unreadable, [8, 8])
    setting = gm_decline_host_work(1)
    c = gm_matmul(unreadable(:2, ::2), transpose(unreadable(2:4, 5:)), status(1))
    y = gm_matmul(unreadable(3, :), unreadable(:, :2), status(2))
    setting = gm_decline_host_work(setting)
    call check(all(status == GM_DECLINED), 'blocks and transposes')
  end subroutine

  subroutine test_matmul_into_an_input()
    real :: a(2, 2)
    a = reshape([1, 2, 3, 4], shape(a))
    a = gm_matmul(a, a)
    call check(all([a] == [7, 10, 15, 22]), 'a = gm_matmul(a, a)')
  end subroutine
end program

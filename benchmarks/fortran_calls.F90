! For sweep.py: reads a case a line, and prints the seconds of a call. The argument names who computes
! it: module, blas, gm_matmul or matmul. Where BLAS has no routine, array syntax stands in.
program fortran_calls
  use, intrinsic :: iso_fortran_env
  use gpumat
  implicit none
  real(real64), parameter :: round_seconds = 5d-4
  character(16) :: contender, routine
  character :: letter, transa, transb, uplo
  integer :: m, n, k, batch, pad, beta_given, ended

  call get_command_argument(1, contender)
  do
    read (*, *, iostat=ended) letter, routine, transa, transb, uplo, m, n, k, batch, pad, beta_given
    if (ended /= 0) exit
    if (letter == 's') call time_s
    if (letter == 'd') call time_d
    if (letter == 'c') call time_c
    if (letter == 'z') call time_z
  end do

contains

  real(real64) function now()
    integer(int64) :: ticks, rate
    call system_clock(ticks, rate)
    now = real(ticks, real64) / real(rate, real64)
  end function

  integer function op(flag)
    character, intent(in) :: flag
    op = GM_NO_TRANS + index('NTC', flag) - 1
  end function

  ! The shape of an array whose op() is rows x cols, with its padding.
  function stored(flag, rows, cols)
    character, intent(in) :: flag
    integer, intent(in) :: rows, cols
    integer :: stored(2)
    stored = merge([rows + pad, cols], [cols + pad, rows], flag == 'N')
  end function

#define NAMED(prefix, suffix) prefix/**/s/**/suffix
#define ELEMENT real(real32)
#define IS_COMPLEX 0
#include "fortran_calls.inc"

#define NAMED(prefix, suffix) prefix/**/d/**/suffix
#define ELEMENT real(real64)
#define IS_COMPLEX 0
#include "fortran_calls.inc"

#define NAMED(prefix, suffix) prefix/**/c/**/suffix
#define ELEMENT complex(real32)
#define IS_COMPLEX 1
#include "fortran_calls.inc"

#define NAMED(prefix, suffix) prefix/**/z/**/suffix
#define ELEMENT complex(real64)
#define IS_COMPLEX 1
#include "fortran_calls.inc"
end program

/* Times the current case in one element type. NAMED puts its letter between two words. */
  subroutine NAMED(time_,)
    ELEMENT, allocatable, target, save :: numbers(:, :)
    ELEMENT, pointer, contiguous :: a(:, :, :), b(:, :, :), c(:, :, :)
    real, allocatable :: drawn(:)
    integer :: a_shape(2), b_shape(2), calls, round
    real(real64) :: start, seconds, best

    a_shape = stored(transa, m, merge(n, k, routine == 'had' .or. routine(:5) == 'gedot'))
    b_shape = stored(transb, merge(m, k, routine == 'had' .or. routine(:5) == 'gedot'), n)
    if (.not. allocated(numbers)) then
      allocate (drawn(32000000 / (storage_size(numbers) / 8)))  ! sweep.py's limit
      call random_number(drawn)
      numbers = spread(drawn - 0.5, 2, 3)
    end if
    a(1:a_shape(1), 1:a_shape(2), 1:batch) => numbers(:, 1)
    b(1:b_shape(1), 1:b_shape(2), 1:batch) => numbers(:, 2)
    c(1:m + pad, 1:n, 1:batch) => numbers(:, 3)

    calls = 1
    best = huge(best)
    do round = 0, 3  ! the first warms up
      start = now()
      select case (contender)
      case ('module'); call NAMED(module_,)(calls, a, b, c)
      case ('blas'); call NAMED(blas_,)(calls, a, b, c)
      case default; call NAMED(matmul_,)(calls, a(:a_shape(1) - pad, :, 1), b(:b_shape(1) - pad, :, 1))
      end select
      seconds = (now() - start) / calls
      if (round == 0) cycle
      best = min(best, seconds)
      if (best > 4 * round_seconds) exit
      calls = 1 + int(round_seconds / best)
    end do
    print *, best
  end subroutine

  subroutine NAMED(module_,)(calls, a, b, c)
    integer, intent(in) :: calls
    ELEMENT, contiguous, intent(inout) :: a(:, :, :), b(:, :, :), c(:, :, :)
    integer, parameter :: col = GM_COL_MAJOR
    ELEMENT :: one, beta
    integer :: i, status, ta, tb, half, lda, ldb, ldc
    one = 1; beta = beta_given; ta = op(transa); tb = op(transb)
    half = merge(GM_LOWER, GM_UPPER, uplo == 'L'); lda = size(a, 1); ldb = size(b, 1); ldc = size(c, 1)
    do i = 1, calls
      select case (routine)
      case ('gemm')
        status = NAMED(gm_,gemm_batch_strided)(col, ta, tb, m, n, k, one, a, lda, size(a) / batch, &
          b, ldb, size(b) / batch, beta, c, ldc, size(c) / batch, batch)
      case ('gemv'); status = NAMED(gm_,gemv)(col, ta, lda - pad, size(a, 2), one, a, lda, b, 1, beta, c, 1)
      case ('had'); status = NAMED(gm_,had)(col, ta, tb, m, n, one, a, lda, b, ldb, beta, c, ldc)
      case ('syrk'); status = NAMED(gm_,syrk)(col, half, ta, n, k, one, a, lda, beta, c, ldc)
#if IS_COMPLEX
      case ('herk'); status = NAMED(gm_,herk)(col, half, ta, n, k, one%re, a, lda, beta%re, c, ldc)
      case ('gedotc'); status = NAMED(gm_,gedotc)(col, m, n, a, lda, b, ldb, c(1, 1, 1))
      case default; status = NAMED(gm_,gedotu)(col, m, n, a, lda, b, ldb, c(1, 1, 1))
#else
      case default; status = NAMED(gm_,gedot)(col, m, n, a, lda, b, ldb, c(1, 1, 1))
#endif
      end select
      if (status /= GM_SUCCESS) error stop gm_last_error()
    end do
  end subroutine

  subroutine NAMED(blas_,)(calls, a, b, c)
    integer, intent(in) :: calls
    ELEMENT, contiguous, intent(inout) :: a(:, :, :), b(:, :, :), c(:, :, :)
    ELEMENT :: one, beta
    integer :: i, item, lda, ldb, ldc
    one = 1; beta = beta_given; lda = size(a, 1); ldb = size(b, 1); ldc = size(c, 1)
    do i = 1, calls
      select case (routine)
      case ('gemm')
        do item = 1, batch
          call NAMED(,gemm)(transa, transb, m, n, k, one, a(:, :, item), lda, b(:, :, item), ldb, &
            beta, c(:, :, item), ldc)
        end do
      case ('gemv'); call NAMED(,gemv)(transa, lda - pad, size(a, 2), one, a, lda, b, 1, beta, c, 1)
      case ('syrk'); call NAMED(,syrk)(uplo, transa, n, k, one, a, lda, beta, c, ldc)
#if IS_COMPLEX
      case ('herk'); call NAMED(,herk)(uplo, transa, n, k, one%re, a, lda, beta%re, c, ldc)
#endif
      case ('had')
        associate (x => a(:lda - pad, :, 1), y => b(:ldb - pad, :, 1), z => c(:m, :, 1))
#define EXPRESSION(x, y) z = x * y + beta * z
#include "each_transpose.inc"
        end associate
      case default; c(1, 1, 1) = sum(a(:m, :, 1) * b(:m, :, 1))
      end select
    end do
  end subroutine

  subroutine NAMED(matmul_,)(calls, x, y)
    integer, intent(in) :: calls
    ELEMENT, intent(in) :: x(:, :), y(:, :)
    ELEMENT, allocatable, save :: z(:, :)
    integer :: i
    if (contender == 'matmul') then
      do i = 1, calls
#define EXPRESSION(x, y) z = matmul(x, y)
#include "each_transpose.inc"
      end do
    else
      do i = 1, calls
#define EXPRESSION(x, y) z = gm_matmul(x, y)
#include "each_transpose.inc"
      end do
    end if
  end subroutine
#undef NAMED
#undef ELEMENT
#undef IS_COMPLEX

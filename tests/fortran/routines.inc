/* Every routine of the type ELEMENT, whose names GM gives, with integers of the kind INDEX. */
  block
    integer(INDEX), parameter :: zero = 0, one = 1, m = 2, n = 3, k = 4, ld = 5
    integer(c_int), parameter :: col = GM_COL_MAJOR, no = GM_NO_TRANS
    ELEMENT :: alpha, beta, a(ld, ld), b(ld, ld), c(ld, ld), expected(ld, ld), stack(ld, m, n), total
    integer :: i
    a = reshape([(mod(7 * i, 11) - 5, i = 1, size(a))], shape(a))
    b = reshape([(mod(5 * i, 13) - 6, i = 1, size(b))], shape(b))
    alpha = 2
    beta = -3
#if IS_COMPLEX
    a%im = transpose(real(b))
    b%im = real(a)
    alpha%im = 1
#endif

    c = b
    expected = b
    expected(2:3, :n) = alpha * matmul(transpose(a(:k, :m)), b(2:, 3:)) + beta * b(2:3, :n)
    call succeeds(GM(gemm)(col, GM_TRANS, no, m, n, k, alpha, a, ld, b(2, 3), ld, beta, &
      c(2, 1), ld))
    call check(all(c == expected), 'gemm on first elements')

    c = b
    call succeeds(GM(gemm)(col, no, no, m, n, k, alpha, transpose(a(:k, :m)), m, b(2:, 3:), k, &
      beta, c(2:3, :n), m))
    call check(all(c == expected), 'gemm on sections')

    stack = 1
    call succeeds(GM(gemm_batch_strided)(col, no, no, m, m, k, alpha, a, ld, zero, b, ld, ld, &
      beta, stack(:m, :, :), m, m * m, n))
    do i = 1, int(n)
      call check(all(stack(:m, :, i) == alpha * matmul(a(:m, :k), b(:k, i:i + 1)) + beta), 'batch')
    end do

    c = b
    call succeeds(GM(gemv)(col, no, m, n, alpha, a, ld, b(:, 1), -one, beta, c, ld))
    call check(all(c(1, :m) == alpha * matmul(a(:m, :n), b(n:1:-1, 1)) + beta * b(1, :m)), 'gemv')

    c = b
    call succeeds(GM(had)(col, no, GM_TRANS, m, n, alpha, a, ld, b(:n, :m), n, beta, c, ld))
    expected(:m, :n) = alpha * a(:m, :n) * transpose(b(:n, :m)) + beta * b(:m, :n)
    call check(all(c(:m, :n) == expected(:m, :n)), 'had')
    call succeeds(GM(had_broadcast)(col, no, no, m, n, alpha, a, ld, b, zero, 0 * beta, c, ld))
    call check(all(c(:m, :n) == alpha * a(:m, :n) * spread(b(:m, 1), 2, n)), 'had_broadcast')

    c = b
    call succeeds(GM(syrk)(col, GM_LOWER, no, m, k, alpha, a, ld, beta, c, ld))
    call check(c(2, 1) == alpha * sum(a(2, :k) * a(1, :k)) + beta * b(2, 1), 'syrk')
    call check(c(1, 2) == b(1, 2), 'the other triangle')

    total = 0
#if IS_COMPLEX
    call succeeds(GM(herk)(col, GM_UPPER, no, m, k, alpha%re, a, ld, beta%re, c, ld))
    call check(c(1, 2) == alpha%re * dot_product(a(2, :k), a(1, :k)) + beta * b(1, 2), 'herk')
    call succeeds(GM(gedotc)(col, m, n, a, ld, b, ld, total))
    call check(total == sum(conjg(a(:m, :n)) * b(:m, :n)), 'gedotc')
    call succeeds(GM(gedotu)(col, m, n, a, ld, b(:m, :), m, total))
#else
    call succeeds(GM(gedot)(col, m, n, a, ld, b(:m, :), m, total))
#endif
    call check(total == sum(a(:m, :n) * b(:m, :n)), 'gedot')

    call check(all(gm_matmul(a(:m, :), b(:, ::2)) == matmul(a(:m, :), b(:, ::2))), 'matmul')
    call check(all(gm_matmul(a(:m, :), b(2, :)) == matmul(a(:m, :), b(2, :))), 'matrix, vector')
    call check(all(gm_matmul(a(:, 2), b(:, :n)) == matmul(a(:, 2), b(:, :n))), 'vector, matrix')
    call check(all(gm_matmul(transpose(a(:k, :m)), transpose(b(2:, :k))) == &
      matmul(transpose(a(:k, :m)), transpose(b(2:, :k)))), 'transposes')
    call check(all(gm_matmul(a(::2, :), b(ld:1:-1, :)) == matmul(a(::2, :), b(ld:1:-1, :))), 'steps')
    call check(all(gm_matmul(a(2:2, :), b(:, m:1:-1)) == matmul(a(2:2, :), b(:, m:1:-1))), 'one row')
    call check(all(gm_matmul(a(::2, 2:2), b(3:3, :)) == matmul(a(::2, 2:2), b(3:3, :))), 'k = 1')
    call check(all(gm_matmul(a(2, ld:1:-1), b) == matmul(a(2, ld:1:-1), b)), 'a reversed vector')
    call check(all(gm_matmul(a(2, :), b) == matmul(a(2, :), b)), 'a row, matrix')
    call check(all(gm_matmul(a(:, :0), b(:0, :)) == 0), 'k = 0')
    call check(all(shape(gm_matmul(a(:0, :), b)) == [zero, ld]), 'm = 0')
  end block
#undef INDEX

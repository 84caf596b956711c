% Ordinary Octave code that checks its own answers. It knows nothing of libgpumat.
1;

% Compares C x with A (B x), by sums, which call no BLAS.
function passed = check(c, a, b)
  x = randn(columns(c), 1);
  times = @(m, v) sum(double(m) .* v.', 2);
  miss = max(abs(times(c, x) - times(a, times(b, x))));
  scale = sqrt(max(times(abs(a) .^ 2, times(abs(b) .^ 2, x .^ 2))));
  assert(miss <= 100 * eps(class(c)) * scale);
  passed = 1;
end

randn("state", 1);
passed = 0;
for n = [5 600]
  for type = {@single, @double}
    for imaginary = [0 1i]
      a = type{1}(randn(n, n + 3) + imaginary * randn(n, n + 3));
      b = type{1}(randn(n + 3, n + 7) + imaginary * randn(n + 3, n + 7));
      passed += check(a * b, a, b);
      passed += check(b' * a', b', a');
      passed += check(a * a', a, a');
      passed += check(a.' * a, a.', a);
    end
  end
end
printf("%d checks passed\n", passed);

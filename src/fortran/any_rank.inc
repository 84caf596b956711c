/* Runs STATEMENT with the rank of `array` known. */
    select rank (array)
    rank (1); STATEMENT
    rank (2); STATEMENT
    rank (3); STATEMENT
    rank (4); STATEMENT
    rank (5); STATEMENT
    rank (6); STATEMENT
    rank (7); STATEMENT
    rank default; error stop 'gpumat: a section with gaps can have a rank of at most 7'
    end select
#undef STATEMENT

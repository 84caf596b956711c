/* Runs EXPRESSION on x and y, as the case transposes them. */
        if (transa == 'N' .and. transb == 'N') then; EXPRESSION(x, y)
        else if (transa == 'N') then; EXPRESSION(x, transpose(y))
        else if (transb == 'N') then; EXPRESSION(transpose(x), y)
        else; EXPRESSION(transpose(x), transpose(y))
        end if
#undef EXPRESSION

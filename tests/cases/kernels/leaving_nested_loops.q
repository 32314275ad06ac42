% return, break and continue leave just what they should, also from a called function and with a falling step.
function y = first_pair(n)
    y = -1
    for a = 9..-1..2
        for b = 2..2..8
            if a == b; continue; end
            if a * b > n; break; end
            if a * b == n
                y = 10*a + b
                return
            end
        end
    end
end
function [] = __kernel__ factor(y:vec, pos:int)
    tries = 0
    repeat
        tries += 1
    until tries >= mod(pos, 3)
    y[pos] = 100*tries + first_pair(pos + 14)
end
y = zeros(11)
parallel_do(11, y, factor)
print y
%> 172 99 282 99 192 199 154 99 199 99 164

% Blocks fit on one line, and the last statement needs no semicolon.
n = 0
for _ = 0..2; n += 1 end
if n == 3; x = 1 else x = 2 end
repeat n += 1 until n > 4
match n with | 4 -> y = 1 | 5 -> y = 2; y *= 10 | _ -> y = 3 endmatch
try error("bad") catch text; z = text end
print n, x, y, z
%> 5 1 20 bad
{!serial for}; for i=1..3;n__=10-3*i;end
print n
%> 1

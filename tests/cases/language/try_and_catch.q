% catch gets the message of any error, from any depth, and the program carries on.
function y = descend(n)
    if n == 0; error("bottom"); end
    y = [1, 2] * 2 + descend(n - 1)
end
kept = 1
try
    kept = 2
    print descend(5)
    kept = 3
catch message
    print message, kept
endtry
%> bottom 2
for i = 0..3
    try
        if i == 1; continue; end
        if i == 2; break; end
        print i
    catch
    end
end
%> 0
function y = forever(n); y = forever(n + 1); end
try
    forever(0)
catch message
    print message[0..12]
end
%> the recursion

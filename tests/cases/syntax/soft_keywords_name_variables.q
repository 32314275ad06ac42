% The words of match, repeat, try and import, and print, are free outside their own statements.
match = [1, 2]
match[0] = 5
with = 2
repeat = with + 1
until = repeat * 2
o = object()
o.end = until
match match[0] + with with
| 7 -> print "seven", o.end
| _ -> print "other"
end
%> seven 6
function y = twice(print)
    print *= 2
    y = print
end
print twice(4)
%> 8

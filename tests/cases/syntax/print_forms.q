% print takes its arguments with or without brackets.
print(1, 2)
print (1 + 2) * 3
print (4), 5
print -6
print [7, 8][1]
print
if true; print 10 end
%> 1 2 9 4 5 -6 8 10

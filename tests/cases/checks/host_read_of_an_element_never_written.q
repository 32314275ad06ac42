% The host's reads are checked too.
%flags --check
%exit 1
x = uninit(2, 2)
x[0,1] = 5
print x[0,1]
print x[1,0]
%> 5
%? FILE:7:.*uninit

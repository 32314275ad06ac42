% A declared type converts what is assigned, and a typed parameter still shares the caller's array.
n : int = 6 / 2
x : scalar = 3
b : uint8 = 300
print type(n), type(x), b
%> int scalar 255
b = -4
x = 2147483647
print b, x + 1 > 0
%> 0 1
bytes : vec[uint8] = [1.4, 1.6, 999]
print bytes, type(bytes)
%> 1 2 255 vec uint8
function y = fourth_power(v : vec)
    v[0] = 7
    y = v[2] * v[2] * v[2] * v[2]
end
print fourth_power(bytes) > 4e9, bytes
%> 1 7 2 255
function y = half(k : int)
    y = k / 2
end
print half(5.0)
%> 2.5
try
    half(2.5)
catch
    print "refused"
end
%> refused
bytes *= 1.5
print bytes, size(cube[uint8](2, 3, 4)), mat(1, 2)
%> 11 3 255 2 3 4 0 0

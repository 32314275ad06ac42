% A variable called `mat` in another function does not hide the type, and `T` converts a whole array.
type pixel : uint8
function y = scale(mat, scalar)
    y = mat * scalar
end
function y = halved[T](x : T)
    y = T(x / 2)
end
print mat[scalar](1, 2), type(mat[pixel](1, 2)), pixel(300), halved(uint8([3, 8])), halved(5)
%> 0 0 mat uint8 255 2 4 2

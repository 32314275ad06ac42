% An error inside the library is placed at the program's call.
%exit 1
x = reshape(ones(6), [4, 2])
%? \A\S*FILE:3:\d+: error:
%?! stdlib

y := 1
%| script.q:1:3: error: `:=` names an argument in a call, as in `f(gain := 2)`
%|   y := 1
%|     ^
%|   fix: assign with `=`

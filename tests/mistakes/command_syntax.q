hold on
%| script.q:1:6: error: the arguments of a call go in round brackets
%|   hold on
%|        ^
%|   fix: write `hold("on")`

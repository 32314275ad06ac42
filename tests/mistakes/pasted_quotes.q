print “hello”
%| script.q:1:7: error: this is a typographic quote
%|   print “hello”
%|         ^
%|   fix: write `"`

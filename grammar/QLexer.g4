// The words of the language. The input is bytes, so any encoding may stand in a comment or a string.
lexer grammar QLexer;

// compiler/syntax/layout.h gives these types to tokens whose role depends on their surroundings, so that
// the parser decides by one token and takes linear time.
tokens {
  SEPARATOR,         // a line break or `;` that ends a statement
  LAMBDA_PARAMETER,  // the x of `x -> ...`
  LAMBDA_OPEN,       // the ( of `(x, y) -> ...`
  BLOCK_OPEN,        // the ( of `-> (a; b)`
  CELL_CLOSE,        // the ' of `1, 2'
  PRINT,             // `print` without brackets
  PRINT_END,         // and where its arguments end
  PARALLEL_FOR,      // {!parallel for}
  SERIAL_FOR,        // {!serial for}
  CLASS,             // the `type` that starts a class
  ALIAS,             // the `type` of `type name : other`
  LABEL,             // the x of `f(x := 1)`
  INVALID            // stands for something that has been reported
}

BREAK       : 'break';
CATCH       : 'catch';
CONTINUE    : 'continue';
DEVICE      : '__device__';
ELSE        : 'else';
ELSEIF      : 'elseif';
END         : 'end' ('for' | 'function' | 'if' | 'match' | 'try' | 'while')?;
FOR         : 'for';
FUNCTION    : 'function';
IF          : 'if';
IMPORT      : 'import';
KERNEL      : '__kernel__';
MATCH       : 'match';
REPEAT      : 'repeat';
RETURN      : 'return';
SYNCTHREADS : 'syncthreads';
TRY         : 'try';
UNTIL       : 'until';
WHILE       : 'while';
WITH        : 'with';

CONTINUATION : '_' [ \t\r]* ('%' ~'\n'*)? '\n';
DISCARD      : '_';
NAME         : [a-zA-Z_] [a-zA-Z_0-9]* | 'c'? 'cube{' DIGITS '}' | 'cube{:}';

INTEGER   : DIGITS | '0' [xX] [0-9a-fA-F]+ | [01]+ 'b';
REAL      : DECIMAL;
IMAGINARY : DECIMAL [ij];

STRING      : QUOTED '"';
OPEN_STRING : QUOTED;

ATTRIBUTE : '{!' (QUOTED '"' | '{' ~[{}]* '}' | ~["{}])* '}';
PRAGMA    : ('#pragma' | '#!') ~'\n'*;
COMMENT   : ('%' ~'\n'* | BLOCK_COMMENT);
SPACE     : [ \t\r\f]+ -> skip;
NEWLINE   : '\n';

UPDATE     : ('+' | '-' | '*' | '/' | '^' | '.*' | './' | '.^' | '^^' | '__' | '|' | '&' | '~') '=';
COMPARISON : '==' | '!=' | '<' | '<=' | '>' | '>=';
PRODUCT    : '*' | '/' | '.*' | './';
POWER      : '^' | '.^';
SIGN       : '+' | '-';

AND           : '&&';
ANY           : '??';
ARROW         : '->';
ASSIGN        : '=';
BAR           : '|';
CELL_OPEN     : '`';
CLOSE_BRACKET : ']';
CLOSE_PAREN   : ')';
COLON         : ':';
COMMA         : ',';
DOT           : '.';
ELLIPSIS      : '...';
NAMING        : ':=';
NOT           : '!';
OPEN_BRACKET  : '[';
OPEN_PAREN    : '(';
OR            : '||';
QUESTION      : '?';
QUOTE         : '\'';
RANGE         : '..';
SEMICOLON     : ';';

STRAY : '//' | '**' | '{!' | [\u0080-\u00FF]+ | .;

fragment DIGITS   : [0-9]+;
fragment EXPONENT : [eE] [+-]? DIGITS;
fragment QUOTED   : '"' ('\\' ~'\n' | ~["\\\n])*;

// As in MATLAB, from a `%{` that ends its line to the line of the next `%}`.
fragment BLOCK_COMMENT : '%{' [ \t\r]* '\n' (~'%' | '%'+ ~[%{}])* '%'+ '}' ~'\n'*;

// The dot of `0..n`, `1./x`, `2.*x` and `2.^x` belongs to the operator.
fragment DECIMAL
  : (DIGITS ('.' DIGITS)? | '.' DIGITS) EXPONENT?
  | DIGITS '.' EXPONENT
  | DIGITS '.' {std::string_view(".*/^").find(static_cast<char>(_input->LA(1))) == std::string_view::npos}?
  ;

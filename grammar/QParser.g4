// The grammar of the language, over the tokens that compiler/syntax/layout.h prepares: continued lines are
// joined, every statement ends in a SEPARATOR, and each END is known to suit its block.
// A syntax error abandons the nearest rule that ends in a SEPARATOR, or a pattern, and parsing goes on.
parser grammar QParser;

options { tokenVocab = QLexer; }

file  : body=block EOF;
block : (SEPARATOR | statements+=statement)*;

statement
  : line | ifBlock | forBlock | whileBlock | repeatBlock | matchBlock | tryBlock | definition | classBlock
  ;

line
  : ( action
    | keyword=(BREAK | CONTINUE | RETURN | SYNCTHREADS)
    | keyword=IMPORT path=STRING
    | keyword=ALIAS name=NAME ':' aliased=type
    ) separator=SEPARATOR
  ;

// An expression, an assignment, an update or a declaration.
action
  : PRINT (printed+=argument (',' printed+=argument)*)? PRINT_END
  | function=lambda
  | left=conditional (':' annotation=type)? (op=UPDATE right+=expression | (op='=' right+=expression)+)?
  ;

ifBlock
  : IF conditions+=condition bodies+=block
    (elseifs+=ELSEIF conditions+=condition bodies+=block)*
    (ELSE bodies+=block)? END
  ;
forBlock    : order=(PARALLEL_FOR | SERIAL_FOR)? keyword=FOR counter block END;
whileBlock  : WHILE condition block END;
repeatBlock : REPEAT block UNTIL condition;
matchBlock  : MATCH subject ('|' patterns+=pattern bodies+=block)* END;
tryBlock    : TRY attempt=block (CATCH caught handler=block)? END;
definition  : FUNCTION signature block END;
// The fields parse as declarations. The layout has checked the head.
classBlock  : CLASS name=NAME ':' words+=NAME+ SEPARATOR block END;

condition : expression SEPARATOR;
counter   : name=(NAME | '_') '=' expression SEPARATOR;
subject   : expression WITH SEPARATOR;
pattern   : conditional '->';
caught    : name=NAME? SEPARATOR;

signature
  : ('[' (outputs+=output (',' outputs+=output)*)? ']' '=' | outputs+=output '=')?
    kind=(KERNEL | DEVICE)? name=NAME ('[' generics+=NAME (',' generics+=NAME)* ']')?
    ('(' parameters ')')? SEPARATOR
  ;
output     : name=NAME (':' type)?;
parameters : (items+=parameter (',' items+=parameter)*)?;
parameter  : rest='...'? name=(NAME | '_') (':' type)? ('=' expression)?;

type
  : (name=(NAME | '??') ('[' element=type ']')? | caret=POWER name=NAME | functionType) (QUOTE modifiers+=NAME)*
  | (QUOTE modifiers+=NAME)+
  ;
functionType : '[' (functionType | ~('[' | ']' | SEPARATOR))* ']';

// Operators, loosest first.
expression : function=lambda | value=conditional;
lambda
  : kind=(KERNEL | DEVICE)? (name=LAMBDA_PARAMETER | LAMBDA_OPEN parameters ')')
    '->' (BLOCK_OPEN block ')' | action)
  ;
conditional : test=disjunction ('?' yes=conditional ':' no=conditional)?;
disjunction : items+=conjunction (ops+='||' items+=conjunction)*;
conjunction : items+=comparison (ops+='&&' items+=comparison)*;
comparison  : items+=range (ops+=COMPARISON items+=range)*;
range       : first=sum (op='..' second=sum ('..' third=sum)?)?;
sum         : items+=product (ops+=SIGN items+=product)*;
product     : items+=unary (ops+=PRODUCT items+=unary)*;
unary
  : op=(SIGN | '!') operand=unary
  | base=primary suffixes+=suffix* (op=POWER operand=unary)?
  ;

suffix
  : '(' (arguments+=argument (',' arguments+=argument)*)? ')'
  | '[' indices+=index (',' indices+=index)* ']'
  | '.' field=NAME
  ;
// A lone number skips the chain of operator rules, whose nodes would make a long table of data costly.
argument
  : (label=LABEL ':=')?
    (sign=SIGN? number=(INTEGER | REAL) | function=lambda | value=conditional (':' annotation=type)?)
  ;
// `vec[??](n)` and `vec[^node](n)` have a type in place of an index.
index : ':' | value=conditional | element='??' | POWER element=NAME;

primary
  : NAME | '_' | INTEGER | REAL | IMAGINARY | STRING
  | '(' inner=expression ')'
  | '[' (items+=argument (',' items+=argument)*)? ']'
  | '`' (items+=argument (',' items+=argument)*)? CELL_CLOSE
  ;

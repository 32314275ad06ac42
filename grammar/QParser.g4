// The grammar of the language, over the tokens that compiler/syntax/layout.h prepares: continued lines are
// joined, every statement ends in a SEPARATOR, and each END is known to suit its block.
// A syntax error abandons the nearest rule that ends in a SEPARATOR, or a pattern, and parsing goes on.
// The tree builder reads only labels, so the parser keeps no lists of children.
parser grammar QParser;

options { tokenVocab = QLexer; }

file  : body=block EOF;
block : (SEPARATOR | statements+=statement)*;

statement
  : asLine=line | asIf=ifBlock | asFor=forBlock | asWhile=whileBlock | asRepeat=repeatBlock
  | asMatch=matchBlock | asTry=tryBlock | asFunction=definition | asClass=classBlock
  ;

line
  : ( done=action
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
forBlock    : order=(PARALLEL_FOR | SERIAL_FOR)? keyword=FOR head=counter body=block END;
whileBlock  : WHILE test=condition body=block END;
repeatBlock : REPEAT body=block UNTIL test=condition;
matchBlock  : MATCH head=subject ('|' patterns+=pattern bodies+=block)* END;
tryBlock    : TRY attempt=block (CATCH message=caught handler=block)? END;
definition  : FUNCTION head=signature body=block END;
// The fields parse as declarations. The layout has checked the head.
classBlock  : CLASS name=NAME ':' words+=NAME+ SEPARATOR body=block END;

condition : value=expression SEPARATOR;
counter   : name=(NAME | '_') '=' value=expression SEPARATOR;
subject   : value=expression WITH SEPARATOR;
pattern   : value=conditional '->';
caught    : name=NAME? SEPARATOR;

signature
  : ('[' (outputs+=output (',' outputs+=output)*)? ']' '=' | outputs+=output '=')?
    kind=(KERNEL | DEVICE)? name=NAME ('[' generics+=NAME (',' generics+=NAME)* ']')?
    ('(' list=parameters ')')? SEPARATOR
  ;
output     : name=NAME (':' declared=type)?;
parameters : (items+=parameter (',' items+=parameter)*)?;
parameter  : rest='...'? name=(NAME | '_') (':' declared=type)? ('=' value=expression)?;

type
  : (name=(NAME | '??') ('[' element=type ']')? | caret=POWER name=NAME | callable=functionType) (QUOTE modifiers+=NAME)*
  | (QUOTE modifiers+=NAME)+
  ;
functionType : '[' (functionType | ~('[' | ']' | SEPARATOR))* ']';

expression : function=lambda | value=conditional;
lambda
  : kind=(KERNEL | DEVICE)? (name=LAMBDA_PARAMETER | LAMBDA_OPEN list=parameters ')')
    '->' (BLOCK_OPEN body=block ')' | done=action)
  ;
// The binary operators, loosest first. The tree builder groups them, since a rule for each precedence would
// give each operand six more nodes, and make parsing twice as slow.
conditional
  : items+=unary (ops+=('||' | '&&' | COMPARISON | '..' | SIGN | PRODUCT) items+=unary)*
    ('?' yes=conditional ':' no=conditional)?
  ;
unary
  : op=(SIGN | '!') operand=unary
  | base=primary suffixes+=suffix* (op=POWER operand=unary)?
  ;

suffix
  : '(' (arguments+=argument (',' arguments+=argument)*)? ')'
  | '[' indices+=index (',' indices+=index)* ']'
  | '.' field=NAME
  ;
// A lone number skips the operators' rules, whose nodes would make a long table of data costly.
argument
  : (label=LABEL ':=')?
    (sign=SIGN? number=(INTEGER | REAL) | function=lambda | value=conditional (':' annotation=type)?)
  ;
// `vec[??](n)` and `vec[^node](n)` have a type in place of an index.
index : ':' | value=conditional | element='??' | caret=POWER element=NAME;

primary
  : NAME | '_' | INTEGER | REAL | IMAGINARY | STRING
  | '(' inner=expression ')'
  | '[' (items+=argument (',' items+=argument)*)? ']'
  | '`' (items+=argument (',' items+=argument)*)? CELL_CLOSE
  ;

lexer grammar SumsLexer;
channels { REMARKS }
NUMBER : DIGIT+ ;
X      : 'x' ;
PLUS   : '+' ;
OPEN   : '(' ;
CLOSE  : ')' ;
BLANK  : [ \t\p{Zs}]+ -> skip ;
REMARK : '/*' .*? '*/' -> channel(REMARKS) ;
QUOTE  : '"' -> more, pushMode(QUOTED) ;
fragment DIGIT : '0'..'9' ;

mode QUOTED;
NAME : '"' -> popMode ;
TEXT : ~["\u0000] -> more ;

%option noyywrap nounput noinput
%{
#include "generated.tab.h"
%}

%%

[ \t\n]+|#.* ;
if return IF;
then return THEN;
else return ELSE;
end return END;
while return WHILE;
do return DO;
print return PRINT;
":=" return ASSIGN;
[a-z][a-z0-9_]* return NAME;
[0-9]+ return NUMBER;
\"[^"\n]*\" return STRING;
[-+*<=,;()\[\]] return yytext[0];
. return YYUNDEF;

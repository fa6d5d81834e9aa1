parser grammar SumsParser;
options { tokenVocab = SumsLexer; }
file : sum EOF ;
sum  : left=sum '+' term # Add
     | term              # One
     ;
term : NUMBER | X | NAME | '(' sum ')' ;

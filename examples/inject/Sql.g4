// A small part of SQL, enough for the example.
grammar Sql;

options { caseInsensitive = true; }

script : statement (';' statement)* EOF;
statement : query | insert | drop;

query : select (UNION select)* (ORDER BY expression (ASC | DESC)?)?;
select : SELECT expression (',' expression)* (FROM table_name (WHERE expression)?)?;
insert : INSERT INTO table_name VALUES '(' expression (',' expression)* ')';
drop : DROP TABLE table_name;

expression : comparison ((AND | OR) comparison)*;
comparison : operand (('=' | '<' | '>' | '||' | '-' | LIKE) operand)*;
operand : NUMBER | STRING | name | '(' expression ')' | '(' query ')';

table_name : name;
name : NAME | ASC | DESC | LIKE;

AND : 'and';
ASC : 'asc';
BY : 'by';
DESC : 'desc';
DROP : 'drop';
FROM : 'from';
INSERT : 'insert';
INTO : 'into';
LIKE : 'like';
OR : 'or';
ORDER : 'order';
SELECT : 'select';
TABLE : 'table';
UNION : 'union';
VALUES : 'values';
WHERE : 'where';

NAME : [a-z_] [a-z_0-9]* | '"' ~'"'+ '"';
NUMBER : [0-9]+;
STRING : '\'' (~'\'' | '\'\'')* '\'';
COMMENT : '--' ~[\r\n]* -> skip;
BLOCK_COMMENT : '/*' .*? '*/' -> skip;
SPACE : [ \t\r\n]+ -> skip;

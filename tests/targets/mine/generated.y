/* With generated.l: a statement language whose parser and lexer are both tables. */
%{
#include <harrier/target.h>
#include <stdint.h>
#include <string.h>

int yylex(void);
int yylex_destroy(void);
void *yy_scan_bytes(const char *bytes, int size);

static void yyerror(const char *why) {
    (void)why;
    harrier_reject();
}
%}

%token NAME NUMBER STRING IF THEN ELSE END WHILE DO PRINT ASSIGN
%left '<' '='
%left '+' '-'
%left '*'

%%

statements: statement | statements statement ;
statement: NAME ASSIGN expression ';'
    | PRINT expressions ';'
    | IF expression THEN statements END
    | IF expression THEN statements ELSE statements END
    | WHILE expression DO statements END ;
expressions: expression | expressions ',' expression ;
expression: NAME | NUMBER | STRING | '(' expression ')' | '[' expressions ']'
    | expression '<' expression | expression '=' expression | expression '+' expression
    | expression '-' expression | expression '*' expression ;

%%

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    yy_scan_bytes((const char *)data, (int)size);
    yyparse();
    yylex_destroy();
    return 0;
}

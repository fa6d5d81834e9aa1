grammar Sums;

input_1
    : sum EOF
    ;

sum
    : term ( '+' term )*
    ;

term
    : a_number
    | 'x'
    | '(' sum ')'
    ;

a_number
    : chars_1+
    ;

chars_1
    : CHARS_1
    ;

CHARS_1 : [0-9] ;
OTHER : . ;

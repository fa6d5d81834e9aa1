/* Cuts a sentence down to the least that still passes a test. */
#pragma once

#include "mine/learn/alphabet.h"

typedef bool sentence_test(void *context, struct bytes sentence);

/* In the end no letter seems to matter that does not: the others have become names. */
void shrink_sentence(const struct net_alphabet *alphabet, struct buf *sentence, sentence_test *test,
                     void *context);

/* From a network to a grammar over bytes. What is doubtful gets a weight of 0. */
#pragma once

#include "mine/learn/tokens.h"

/* A letter whose kind has not been learned is any of its examples. NULL on failure. */
harrier_grammar *writer_grammar(struct net *net, const struct token_kinds *kinds,
                                harrier_error *err);

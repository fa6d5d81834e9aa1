harrier_module(grammar harrier_base)

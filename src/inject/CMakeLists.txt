harrier_module(inject harrier_syntax)

harrier_module(exec harrier_base)

harrier_support_library(harrier-nosignals MODULE nosignals.c)
target_link_libraries(harrier-nosignals PRIVATE ${CMAKE_DL_LIBS})

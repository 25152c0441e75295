if(NOT TARGET pitot-opencl OR NOT OPENCL_LIBRARY)
    message(FATAL_ERROR "The benchmark needs the OpenCL headers and loader")
endif()

add_library(floor_layer MODULE floor_layer.c)
target_link_libraries(floor_layer PRIVATE headers)

add_executable(opencl_loop opencl_loop.c)
target_link_libraries(opencl_loop PRIVATE base ${OPENCL_LIBRARY})

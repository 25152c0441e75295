if(OPENCL_INCLUDE_DIR AND OPENCL_LIBRARY)
    add_executable(heat heat.c)
    target_include_directories(heat SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
    target_link_libraries(heat PRIVATE ${OPENCL_LIBRARY})
endif()

add_library(launch_counter MODULE launch_counter.c)
target_link_libraries(launch_counter PRIVATE Pitot::pitot)

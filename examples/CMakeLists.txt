if(OPENCL_INCLUDE_DIR AND OPENCL_LIBRARY)
    foreach(name heat smooth)
        add_executable(${name} ${name}.c)
        target_include_directories(${name} SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
        target_link_libraries(${name} PRIVATE ${OPENCL_LIBRARY})
    endforeach()
endif()

foreach(tool fault_log kernel_log launch_counter)
    add_library(${tool} MODULE ${tool}.c)
    target_link_libraries(${tool} PRIVATE Pitot::pitot)
endforeach()

add_executable(marked_up marked_up.c tasks.c)
target_link_libraries(marked_up PRIVATE Pitot::pitot)

add_executable(pipeline pipeline.c)
target_link_libraries(pipeline PRIVATE Pitot::pitot)

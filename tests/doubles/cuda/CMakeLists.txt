# Doubles of NVIDIA's driver, runtime and CUPTI under their real names, and a program that uses them.
if(NOT TARGET pitot-cuda OR CUPTI_VERSION LESS 130000)
    return()
endif()

add_library(cuda_double SHARED device.c driver.c)
target_link_libraries(cuda_double PUBLIC cuda_headers headers PRIVATE base)
target_include_directories(cuda_double PUBLIC .)
add_library(cudart_double SHARED compiled.c runtime.c)
target_link_options(cudart_double PRIVATE LINKER:--default-symver)
add_library(cupti_double SHARED cupti.c cupti_activity.c)
foreach(name cudart cupti)
    target_link_libraries(${name}_double PUBLIC cuda_double PRIVATE base)
    set_target_properties(${name}_double PROPERTIES OUTPUT_NAME ${name} SOVERSION 13)
endforeach()
set_target_properties(cuda_double PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
# Like NVIDIA's, they have no source lines, which is how a finding tells their frames from the program's.
set_target_properties(cuda_double cudart_double cupti_double PROPERTIES
    C_VISIBILITY_PRESET default LINK_FLAGS -Wl,--strip-debug)

if(TARGET scenario)
    add_executable(cuda_work work.c)
    target_include_directories(cuda_work PRIVATE ../../programs)
    target_link_libraries(cuda_work PRIVATE scenario cudart_double libpitot)
endif()

if(TARGET nvtx_headers)
    add_executable(cuda_named named.c)
    target_include_directories(cuda_named PRIVATE ../../programs)
    target_link_libraries(cuda_named PRIVATE scenario cudart_double nvtx_headers)
endif()
